#pragma once
#include "whorl/io/table_reader.hpp"
#include "whorl/learn/lda/lda.hpp"

/// Documents from a text file with one on each line, a folder of text files, a column of a table,
/// UCI docword or Matrix Market. "-" is standard input. See docs/corpora.md.
namespace whorl::io {
struct CorpusOptions {
  bool is_pretokenized = false;
  std::string text_column;
  /// "english", "none", or a file of words. Empty: the first for raw text, and else the second.
  std::string stop_words;
  // A word is kept if it passes all of these.
  std::size_t min_count = 1;
  std::size_t min_documents = 1;
  double max_share = 1;       ///< Of the documents.
  std::size_t max_words = 0;  ///< The commonest so many; 0 keeps all.
  std::vector<std::string> more_stop_words;
  /// For a file of counts: its words, one on each line. Otherwise they are numbers.
  std::string vocabulary;
  /// Its `id` and how text is laid out count.
  ReadOptions table;
};

struct Corpus {
  lda::Counts documents;  ///< This rank's run of them.
  Texts words;            ///< All, on every rank.
  std::string id_name;    ///< Empty if the documents have no ids.
  Texts ids;
  Texts openings;  ///< How each of this rank's documents begins, if they were text.
  std::size_t total_documents = 0;
};

/// All are collective, and their InputErrors name the file.
[[nodiscard]] Corpus read_corpus(Context& context, const std::string& path,
                                 const CorpusOptions& options = {});
/// The same for this rank's texts in memory.
[[nodiscard]] Corpus make_corpus(Context& context, std::span<const std::string_view> texts,
                                 const CorpusOptions& options = {});

/// Renumbers a corpus's counts by a model's `words`, and drops its own. Returns how many counts are
/// left on all ranks.
std::size_t match_words(Context& context, Corpus& corpus, const Texts& words);
}  // namespace whorl::io
