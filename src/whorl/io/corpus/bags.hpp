#pragma once
#include "whorl/io/corpus/tokenizer.hpp"
#include "whorl/io/corpus_files.hpp"
#include "whorl/io/read/dictionary.hpp"

namespace whorl::io {
/// Turns one rank's texts into counts of words.
class Bags {
 public:
  /// Some documents that one thread has counted.
  struct Batch {
    lda::Counts documents;
    std::vector<std::string> openings;
  };

  Bags(Context& context, bool is_pretokenized);

  /// For many threads at once.
  void count(std::string_view text, Batch& batch, std::size_t thread);
  /// In the documents' order.
  void append(const Batch& batch);
  /// Both, for so many of this rank's `tasks`, in waves on all threads.
  void add_all(std::size_t tasks,
               const std::function<void(std::size_t task, Batch&, std::size_t thread)>& fill);

  /// Collective. Spends it. The words are in the order of their bytes.
  [[nodiscard]] Corpus finish();

 private:
  struct Recent {
    std::string word;
    std::uint32_t id = 0;
  };
  struct alignas(64) Worker {
    Tokenizer tokenizer;
    std::vector<Recent> recent;  // Spares the dictionary's locks for common words.
    std::vector<std::uint32_t> counts;
    std::vector<lda::Count> row;
  };

  Context& context_;
  Dictionary dictionary_;
  std::vector<Worker> workers_;
  Corpus corpus_;
};

/// Gives each count the word `renumbered[word]`, and drops those for which that is `dropped`.
inline constexpr std::uint32_t dropped = UINT32_MAX;
void renumber(lda::Counts& documents, std::span<const std::uint32_t> renumbered,
              const Memory& memory, const Threads& threads);
}  // namespace whorl::io
