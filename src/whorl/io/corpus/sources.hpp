#pragma once
#include <set>

#include "whorl/io/corpus_files.hpp"
#include "whorl/io/text/decoding.hpp"

/// The kinds of corpus. Their InputErrors leave its name to the caller.
namespace whorl::io {
/// Cuts text into runs of whole lines, which end at LF, CRLF or CR. It drops a byte order mark.
class Lines {
 public:
  struct Chunk {
    /// Calls take(line, its number). Throws InputError unless the text is UTF-8.
    void for_each(const std::function<void(std::string_view, std::size_t)>& take) const;

    std::string text;
    std::size_t first_line = 1;
  };

  explicit Lines(ByteStream stream);
  /// The chunk that comes next, which is empty at the end.
  [[nodiscard]] const Chunk& peek() const { return next_; }
  Chunk take();

 private:
  ByteStream stream_;
  std::string rest_;
  Chunk next_;
};

/// All the text of a file that is no larger than a document may be. Its InputErrors name it.
[[nodiscard]] std::string read_whole_text(const std::string& path, const std::string& encoding);

// All are collective. Only the root has `lines`, and deals them out.
[[nodiscard]] Corpus read_lines(Context& context, Lines* lines, const CorpusOptions& options);
[[nodiscard]] Corpus read_folder(Context& context, const std::string& path,
                                 const CorpusOptions& options);
[[nodiscard]] Corpus read_counts(Context& context, Lines* lines, const CorpusOptions& options);

/// Whether a file that begins so is UCI docword or Matrix Market.
[[nodiscard]] bool holds_counts(const Lines::Chunk& head);

[[nodiscard]] std::set<std::string, std::less<>> stop_words_for(const CorpusOptions& options,
                                                                bool is_raw_text);
}  // namespace whorl::io
