#include "whorl/io/corpus_files.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <unordered_map>

#include "whorl/io/corpus/bags.hpp"
#include "whorl/io/corpus/sources.hpp"
#include "whorl/io/read/reading.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::io {
namespace {
Corpus read_column(Context& context, const std::string& path, const CorpusOptions& options) {
  Request request{.options = options.table,
                  .roles = {{.noun = "the text", .is_text = true, .may_be_empty = true}}};
  request.options.columns = {options.text_column};
  const std::string& id = options.table.id;
  Bags bags(context, options.is_pretokenized);
  Texts ids;
  use_file(context, path, request, [&](Reading& reading) {
    reading.consume_all([&](RowBatch& rows, const TakeTurn& take_turn) {
      const MatrixView cells(rows.ids.data(), rows.rows, id.empty() ? 1 : 2);
      Bags::Batch batch;
      for (std::size_t row = 0; row < rows.rows; ++row)
        bags.count(cells.row(row).front(), batch, rows.thread);
      take_turn([&] {
        bags.append(batch);
        for (std::size_t row = 0; !id.empty() && row < rows.rows; ++row)
          ids.push_back(cells.row(row).back(), context.memory());
      });
    });
  });
  Corpus corpus = bags.finish();
  corpus.id_name = id;
  corpus.ids = std::move(ids);
  return corpus;
}

/// Sets `has_counts` if that is what the file has.
Corpus read_file(Context& context, const std::string& path, const CorpusOptions& options,
                 bool& has_counts) {
  std::optional<InputFile> file;
  std::optional<Lines> lines;
  context.cluster().together([&] {
    if (!context.cluster().is_root()) return;
    file.emplace(path, [&] { return context.is_asked_to_stop(); });
    const std::string name = ascii_lower(path);
    const bool is_named_as_table =
        std::ranges::any_of(std::array{".csv", ".tsv"}, [&](const std::string& ending) {
          return name.ends_with(ending) || name.ends_with(ending + ".gz") ||
                 name.ends_with(ending + ".zst");
        });
    if (is_named_as_table || !format_of_signature(file->signature()).is_text())
      throw InputError("it is a table; name the column that holds the documents with --text");
    has_counts = holds_counts(lines.emplace(decoded_text(*file, options.table.encoding)).peek());
    if (lines->peek().text.starts_with("{\"") && !options.is_pretokenized)
      throw InputError(
          "it is JSON; save it as CSV or Parquet, and name the documents' column with --text");
  });
  context.cluster().broadcast(has_counts);
  Lines* const own = lines ? &*lines : nullptr;
  return has_counts ? read_counts(context, own, options) : read_lines(context, own, options);
}

void drop_words(Context& context, Corpus& corpus, const CorpusOptions& options, bool is_raw_text) {
  Cluster& cluster = context.cluster();
  std::set<std::string, std::less<>> stop_words;
  cluster.together([&] { stop_words = stop_words_for(options, is_raw_text); });
  Matrix<std::size_t> counts(corpus.words.size(), 2);  // Tokens and documents.
  for (const lda::Count count : corpus.documents.entries()) {
    counts.row(count.of)[0] += count.times;
    ++counts.row(count.of)[1];
  }
  cluster.allreduce_each(counts.values(), Sum{});
  std::vector<std::uint32_t> kept;
  for (std::uint32_t word = 0; word < corpus.words.size(); ++word) {
    const std::size_t documents = counts.row(word)[1];
    if (counts.row(word)[0] >= options.min_count && documents >= options.min_documents &&
        static_cast<double>(documents) / static_cast<double>(corpus.total_documents) <=
            options.max_share &&
        !stop_words.contains(corpus.words[word])) {
      kept.push_back(word);
    }
  }
  if (options.max_words > 0 && kept.size() > options.max_words) {
    std::ranges::stable_sort(kept, std::greater(),
                             [&](std::uint32_t word) { return counts.row(word)[0]; });
    kept.resize(options.max_words);
    std::ranges::sort(kept);
  }
  if (kept.size() == corpus.words.size()) return;
  if (kept.empty()) throw InputError("no word is left after the stop words and the cut-offs");
  std::vector<std::uint32_t> places(corpus.words.size(), dropped);
  Texts words;
  for (const std::uint32_t word : kept) {
    places[word] = static_cast<std::uint32_t>(words.size());
    words.push_back(corpus.words[word], context.memory());
  }
  corpus.words = std::move(words);
  renumber(corpus.documents, places, context.memory(), context.threads());
}

void check(const CorpusOptions& options) {
  const ReadOptions& table = options.table;
  if (options.text_column.empty() &&
      (!table.id.empty() || table.header || table.delimiter || table.decimal))
    throw UsageError(
        "--id, --header, --delimiter and --decimal are for a table, whose column --text names");
  if (!(options.max_share > 0 && options.max_share <= 1))
    throw UsageError("the greatest share of documents must be above 0, and at most 1");
}
}  // namespace

Corpus read_corpus(Context& context, const std::string& path, const CorpusOptions& options) {
  check(options);
  bool is_folder = false;
  context.cluster().together([&] { is_folder = is_a_folder(path); });
  context.cluster().broadcast(is_folder);
  if (is_folder && !options.text_column.empty())
    throw UsageError("--text is for a table, not a folder");
  Corpus corpus;
  if (is_folder) corpus = read_folder(context, path, options);
  if (!options.text_column.empty()) corpus = read_column(context, path, options);
  try {
    bool has_counts = false;
    if (!is_folder && options.text_column.empty())
      corpus = read_file(context, path, options, has_counts);
    if (!has_counts && !options.vocabulary.empty())
      throw UsageError("--vocabulary is for a file of counts, and this is text");
    if (corpus.total_documents == 0) throw InputError("it has no documents");
    drop_words(context, corpus, options, !has_counts && !options.is_pretokenized);
  } catch (const InputError& error) {
    context.stop_if_asked();  // A stop cuts a pipe short.
    throw InputError(fmt::format("{}: {}", name_of(path), error.what()));
  }
  return corpus;
}

Corpus make_corpus(Context& context, std::span<const std::string_view> texts,
                   const CorpusOptions& options) {
  check(options);
  Bags bags(context, options.is_pretokenized);
  const std::size_t tasks = std::min(texts.size(), 1024 + texts.size() / 1024);
  context.cluster().together([&] {
    bags.add_all(tasks, [&](std::size_t task, Bags::Batch& batch, std::size_t thread) {
      const Range own = even_share(texts.size(), task, tasks);
      for (const std::string_view text : texts.subspan(own.begin, own.size()))
        bags.count(text, batch, thread);
    });
  });
  Corpus corpus = bags.finish();
  drop_words(context, corpus, options, !options.is_pretokenized);
  return corpus;
}

std::size_t match_words(Context& context, Corpus& corpus, const Texts& words) {
  std::unordered_map<std::string_view, std::uint32_t> own;
  for (std::uint32_t word = 0; word < corpus.words.size(); ++word)
    own.emplace(corpus.words[word], word);
  std::vector<std::uint32_t> places(corpus.words.size(), dropped);
  for (std::uint32_t word = 0; word < words.size(); ++word) {
    if (const auto found = own.find(words[word]); found != own.end()) places[found->second] = word;
  }
  renumber(corpus.documents, places, context.memory(), context.threads());
  corpus.words = {};
  return context.cluster().allreduce(corpus.documents.entries().size(), Sum{});
}
}  // namespace whorl::io
