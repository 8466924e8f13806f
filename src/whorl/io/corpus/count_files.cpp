// UCI docword and Matrix Market: a header of sizes, and then a document, a word and a count on each
// line. Both count from 1.
#include <fmt/format.h>

#include <cmath>

#include "whorl/core/words.hpp"
#include "whorl/io/corpus/sources.hpp"
#include "whorl/io/text/numbers.hpp"
#include "whorl/runtime/group_rows.hpp"

namespace whorl::io {
namespace {
/// Empty documents take no room in the file, so only this keeps a short one from asking for all
/// memory.
constexpr std::size_t max_empty_documents = 10'000'000;

/// Up to three whole numbers. False if the line has anything else.
bool parse_whole_numbers(std::string_view line, std::vector<std::size_t>& numbers) {
  numbers.clear();
  while (!(line = trimmed(line)).empty()) {
    const std::string_view field(line.begin(), std::ranges::find_if(line, [](char byte) {
                                   return byte == ' ' || byte == '\t';
                                 }));
    const double value = cell_value(field, {});
    if (!(value >= 0 && value <= 0x1p53) || value != std::floor(value) || numbers.size() == 3)
      return false;
    numbers.push_back(static_cast<std::size_t>(value));
    line.remove_prefix(field.size());
  }
  return true;
}

bool is_market(std::string_view text) {
  return ascii_lower(text.substr(0, 14)) == "%%matrixmarket";
}

struct Triple {
  std::size_t document = 0;
  lda::Count count;
};

class CountParser {
 public:
  CountParser(std::string_view head, const Memory& memory) : triples(memory) {
    if (!is_market(head)) return;
    const std::string banner = ascii_lower(head.substr(0, head.find_first_of("\r\n")));
    if (banner.find("coordinate") == std::string::npos ||
        banner.find("general") == std::string::npos)
      throw InputError("of Matrix Market, only the format coordinate general is a corpus");
    is_pattern_ = banner.find("pattern") != std::string::npos;
  }

  void take(std::string_view text, std::size_t line) {
    if (trimmed(text).empty() || text.starts_with('%')) return;
    const auto fault = [&](std::string_view what) {
      return InputError(fmt::format("line {}: {} {}", line, shown(text), what));
    };
    if (!parse_whole_numbers(text, numbers_))
      throw fault("is not up to three whole numbers; a topic model needs counts, not weights");
    if (sizes.size() < 3) {
      sizes.insert(sizes.end(), numbers_.begin(), numbers_.end());
      if (sizes.size() > 3) throw fault("should give the numbers of documents, words and entries");
      if (sizes.size() == 3 &&
          (sizes[1] > lda::max_words || sizes[0] > sizes[2] + max_empty_documents))
        throw fault(fmt::format("passes the limit of {} words or {} empty documents",
                                grouped(lda::max_words), grouped(max_empty_documents)));
      return;
    }
    if (is_pattern_) numbers_.push_back(1);
    if (numbers_.size() != 3) throw fault("should be a document, a word and a count");
    const auto [document, word, times] =
        std::array{numbers_.at(0) - 1, numbers_.at(1) - 1, numbers_.at(2)};
    if (document >= sizes[0] || word >= sizes[1])
      throw fault(fmt::format("is outside the documents 1 to {} and the words 1 to {}", sizes[0],
                              sizes[1]));
    if (times > lda::max_tokens)
      throw fault("has a count above the limit of " + grouped(lda::max_tokens));
    ++entries_;
    if (times > 0)
      triples.push_back(
          {document, {static_cast<std::uint32_t>(word), static_cast<std::uint32_t>(times)}});
  }

  void finish() const {
    if (sizes.size() < 3) throw InputError("it is truncated before its sizes");
    if (entries_ != sizes[2]) {
      throw InputError(fmt::format("it has {} entries, but promises {}{}", entries_, sizes[2],
                                   entries_ < sizes[2] ? "; it may be truncated" : ""));
    }
  }

  std::vector<std::size_t> sizes;
  List<Triple> triples;

 private:
  std::vector<std::size_t> numbers_;
  bool is_pattern_ = false;
  std::size_t entries_ = 0;
};

std::vector<std::string> read_vocabulary(const CorpusOptions& options, std::size_t words) {
  std::vector<std::string> names;
  Lines::Chunk{read_whole_text(options.vocabulary, options.table.encoding)}.for_each(
      [&](std::string_view line, std::size_t) { names.emplace_back(trimmed(line)); });
  while (!names.empty() && names.back().empty()) names.pop_back();
  if (names.size() != words) {
    throw InputError(fmt::format("it has {}, but {} has {}", counted(words, "word"),
                                 options.vocabulary, counted(names.size(), "line")));
  }
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second)
      throw InputError(fmt::format("{} has the word {} twice", options.vocabulary, shown(name)));
  }
  return names;
}

/// Repeated words stand side by side, and become one.
lda::Counts with_sums(const lda::Counts& documents, const Memory& memory) {
  lda::Counts summed(memory);
  std::vector<lda::Count> row;
  for (std::size_t index = 0; index < documents.rows(); ++index, row.clear()) {
    for (const lda::Count count : documents.row(index)) {
      if (row.empty() || row.back().of != count.of) row.push_back({count.of});
      row.back().times =
          std::min<std::size_t>(std::size_t{row.back().times} + count.times, UINT32_MAX);
    }
    summed.add_row(row);
  }
  return summed;
}
}  // namespace

bool holds_counts(const Lines::Chunk& head) {
  if (is_market(head.text)) return true;
  std::vector<std::size_t> widths;
  std::vector<std::size_t> numbers;
  head.for_each([&](std::string_view line, std::size_t) {
    if (widths.size() < 4 && !trimmed(line).empty())
      widths.push_back(parse_whole_numbers(line, numbers) ? numbers.size() : 0);
  });
  return widths == std::vector<std::size_t>{1, 1, 1, 3};
}

Corpus read_counts(Context& context, Lines* lines, const CorpusOptions& options) {
  Cluster& cluster = context.cluster();
  CountParser parser("", context.memory());
  std::vector<std::string> names;
  cluster.together([&] {
    if (lines == nullptr) return;
    parser = {lines->peek().text, context.memory()};
    while (!lines->peek().text.empty() && !context.is_asked_to_stop())
      lines->take().for_each(std::bind_front(&CountParser::take, &parser));
    parser.finish();
    if (!options.vocabulary.empty()) names = read_vocabulary(options, parser.sizes[1]);
  });
  cluster.broadcast(parser.sizes);
  cluster.broadcast(names);
  Buffer<std::uint32_t> places(parser.sizes[1], context.memory());
  std::vector<std::uint32_t> words;
  for (const Triple& triple : parser.triples) {
    if (std::exchange(places[triple.count.of], 1) == 0) words.push_back(triple.count.of);
  }
  std::ranges::sort(words);
  for (std::uint32_t place = 0; place < words.size(); ++place) places[words[place]] = place;
  cluster.broadcast(words);

  Corpus corpus{.total_documents = parser.sizes[0]};
  for (const std::uint32_t word : words)
    corpus.words.push_back(names.empty() ? std::to_string(word + 1) : names[word],
                           context.memory());
  for (Triple& triple : parser.triples) triple.count.of = places[triple.count.of];
  corpus.documents =
      with_sums(group_rows<lda::Count>(
                    context, even_share(corpus.total_documents, cluster.rank(), cluster.size()),
                    parser.triples.size(),
                    [&](std::size_t at, const auto& emit) {
                      emit(parser.triples[at].document, parser.triples[at].count);
                    }),
                context.memory());
  return corpus;
}
}  // namespace whorl::io
