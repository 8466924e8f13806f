#pragma once
#include "whorl/learn/lda/count_lists.hpp"
#include "whorl/runtime/rotation.hpp"

namespace whorl::lda {
/// The words that occur, dealt out to the grid's slices and numbered by their *places* there.
struct Vocabulary {
  /// Collective.
  Vocabulary(Cluster& cluster, const Counts& documents, std::size_t words, const Grid& grid);

  [[nodiscard]] std::size_t size() const { return word_at.size(); }
  [[nodiscard]] Range places_of(std::size_t slice) const {
    return {edges[slice], edges[slice + 1]};
  }

  std::vector<std::uint32_t> place_of;
  std::vector<std::uint32_t> word_at;
  std::vector<std::uint32_t> tokens_at;
  std::vector<std::size_t> edges;
};

/// Neighbouring tokens of one word.
struct Run {
  std::uint32_t place = 0;
  std::uint32_t tokens = 0;
};

/// Some tokens of one block, sorted by word and then by document.
struct Cell {
  std::span<const Run> runs;
  const std::uint32_t* documents = nullptr;
  Topic* topics = nullptr;
  std::size_t tokens = 0;
};

/// The tokens of this rank's blocks, each with its topic. Blocks and documents count from this
/// rank's first.
class Tokens {
 public:
  /// Collective.
  Tokens(Context& context, const Counts& documents, const Vocabulary& vocabulary, const Grid& grid);

  [[nodiscard]] std::size_t blocks() const { return own_blocks.size(); }
  [[nodiscard]] std::size_t documents() const { return own_documents.size(); }
  [[nodiscard]] Range documents_of(std::size_t block) const {
    return {block_edges_[block], block_edges_[block + 1]};
  }
  /// Where each document's tokens would begin if they stood by document, and where the last's end.
  [[nodiscard]] std::span<const std::size_t> starts() const { return starts_; }
  [[nodiscard]] std::size_t length_of(std::size_t document) const {
    return starts_[document + 1] - starts_[document];
  }

  [[nodiscard]] Cell cell(std::size_t block, Range slices);
  [[nodiscard]] Cell whole(std::size_t block) { return cell(block, {0, slices_}); }

  /// Calls visit(topic, word's place, where it would stand by document) for a block's tokens.
  template <class Visit>
  void by_document(std::size_t block, const Visit& visit) {
    const Range own = documents_of(block);
    std::vector next(starts_.begin() + own.begin, starts_.begin() + own.end);
    Cell rest = whole(block);
    for (const Run run : rest.runs) {
      for (std::size_t token = 0; token < run.tokens; ++token)
        visit(*rest.topics++, run.place, next[*rest.documents++ - own.begin]++);
    }
  }

  /// Counts each document's topics into `lists`, in an order that the tokens alone decide.
  void count_documents(const Threads& threads, std::size_t topic_count, CountLists& lists);

  Range own_blocks;
  Range own_documents;
  Buffer<Topic> topics;

 private:
  /// Where each cell begins, and where the last ends.
  struct Start {
    std::size_t run = 0;
    std::size_t token = 0;
  };
  void fill_block(std::size_t block, const Counts& documents, const Vocabulary& vocabulary,
                  const Memory& memory);

  std::size_t slices_;
  std::vector<std::size_t> block_edges_;
  Buffer<std::size_t> starts_;
  Buffer<std::uint32_t> documents_;
  std::vector<Buffer<Run>> runs_;
  std::vector<std::vector<Start>> cells_;
};

[[nodiscard]] std::size_t tokens_in(std::span<const Count> counts);
/// Throws InputError unless these `rows` are as fit() needs them.
void check_documents(const Counts& documents, std::size_t words, Range rows);
}  // namespace whorl::lda
