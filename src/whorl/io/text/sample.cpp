#include "whorl/io/text/sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "whorl/io/read/selection.hpp"
#include "whorl/io/text/records.hpp"

namespace whorl::io {
namespace {
constexpr std::size_t max_rows = 1000;

// Rows with numbers decide, because titles may be many. The other rows break ties.
std::size_t usual_width(const std::vector<SampleRow>& rows) {
  std::map<std::size_t, std::pair<std::size_t, std::size_t>> votes;
  for (const SampleRow& row : rows) {
    auto& [with_numbers, all] = votes[row.fields.size()];
    with_numbers += !row.is_comment && row.count(CellKind::number) > 0 ? 1 : 0;
    ++all;
  }
  const auto best = std::ranges::max_element(
      votes, {}, [](const auto& entry) { return std::pair(entry.second, entry.first); });
  return best == votes.end() ? 0 : best->first;
}

Sample split_at(std::string_view head, TextPlace start, char delimiter) {
  Sample sample{.delimiter = delimiter};
  Records records(head.substr(start.offset), delimiter, start.line);
  while (sample.rows.size() < max_rows) {
    SampleRow row{.start = {start.offset + records.offset(), records.line()}};
    const auto record = records.next();
    if (!record) break;
    row.end = {start.offset + records.offset(), records.line()};
    row.text = record->text;
    row.is_comment = row.text.starts_with("# ");
    split_fields(row.text.substr(row.is_comment ? 2 : 0), delimiter, row.fields);
    if (is_blank_row(row.fields)) continue;
    check_column_count(row.fields.size());
    std::ranges::transform(row.fields, std::back_inserter(row.kinds), kind_of);
    sample.rows.push_back(std::move(row));
  }
  sample.width = usual_width(sample.rows);
  return sample;
}

// How much of the text the delimiter explains as numbers.
std::size_t bytes_in_numbers(const Sample& sample) {
  std::size_t bytes = 0;
  for (const SampleRow& row : sample.rows) {
    if (row.fields.size() != sample.width) continue;
    for (std::size_t column = 0; column < sample.width; ++column) {
      if (row.kinds[column] == CellKind::number) bytes += trimmed(row.fields[column]).size();
    }
  }
  return bytes;
}

// Rows of one field are the broken ones when they come right below several names.
bool starts_with_names(const Sample& sample) {
  if (sample.rows.size() < 2) return false;
  const SampleRow& first = sample.rows[0];
  return first.count(CellKind::text) > 1 && !first.is_comment &&
         first.text.find(", ") == std::string_view::npos &&
         sample.rows[1].start.line == first.end.line && sample.rows[1].count(CellKind::number) > 0;
}

// Whether the sample explains every `mark` as part of a quoted cell.
bool hides(const Sample& sample, char mark) {
  const auto shows = [&](std::string_view field) {
    return field.find(mark) != std::string_view::npos &&
           !(is_quoted(field) && field.ends_with('"'));
  };
  return sample.width > 1 && std::ranges::none_of(sample.rows, [&](const SampleRow& row) {
           return std::ranges::any_of(row.fields, shows);
         });
}

Sample split_at_best_delimiter(std::string_view head, TextPlace start, const ReadOptions& options) {
  const bool commas_are_decimal = options.decimal == ',' &&
                                  head.find(",\"") == std::string_view::npos &&
                                  head.find("\",") == std::string_view::npos;
  Sample best = split_at(head, start, '\t');
  const auto merit = [](const Sample& sample) {
    return sample.width > 1 ? std::pair(bytes_in_numbers(sample), sample.width)
                            : std::pair(std::size_t{0}, std::size_t{starts_with_names(sample)});
  };
  for (const char delimiter : {';', '|', ',', ' '}) {
    if (head.find(delimiter) == std::string_view::npos) continue;
    if (delimiter == ',' && commas_are_decimal) continue;
    // Spaces are in all kinds of text, so they separate only where nothing else does.
    if (delimiter == ' ' && merit(best).second > 0) break;
    Sample other = split_at(head, start, delimiter);
    if (delimiter == ' ' && merit(other).first == 0) break;
    // Text that is full of commas is common between tabs, and tabs are rare in text.
    const bool tabs_win = best.delimiter == '\t' && merit(best).first > 0;
    const bool is_better = !tabs_win && merit(other) > merit(best) && !hides(best, delimiter);
    if (is_better || (best.width > 1 && hides(other, best.delimiter))) best = std::move(other);
  }
  return best;
}

// Free text is full of delimiters. The right one parts the wanted names in the header.
std::optional<char> delimiter_around_names(std::string_view head, TextPlace start,
                                           const ReadOptions& options) {
  constexpr std::size_t first_rows = 20;
  for (const char delimiter : {'\t', ',', ';', '|'}) {
    Records records(head.substr(start.offset), delimiter);
    std::vector<std::string_view> fields;
    for (std::optional<Record> record; records.line() < first_rows && (record = records.next());) {
      split_fields(record->text, delimiter, fields);
      const auto is_present = [&](const std::string& name) {
        return std::ranges::count(fields, ascii_lower(trimmed(name)), [](std::string_view field) {
                 return ascii_lower(trimmed(unquoted(field)));
               }) > 0;
      };
      if (std::ranges::all_of(options.columns, is_present)) return delimiter;
    }
  }
  return std::nullopt;
}

// What a dot or a comma does in a sample's numbers.
struct MarkUse {
  std::size_t as_decimal = 0;   // Cells where it can be nothing else.
  std::string unclear_example;  // Such as 1,234.
};

MarkUse find_use(char mark, std::span<const SampleRow> rows, std::span<const std::size_t> columns) {
  MarkUse use;
  for (const SampleRow& row : rows) {
    for (const std::size_t column : columns) {
      if (row.kind(column) != CellKind::number) continue;
      const std::string cell(trimmed(unquoted(row.fields[column])));
      if (cell.find(mark) == std::string::npos || !parse_number(cell, {.decimal = mark})) continue;
      if (!has_thousands_shape(cell, mark)) {
        ++use.as_decimal;
      } else if (use.unclear_example.empty()) {
        use.unclear_example = cell;
      }
    }
  }
  return use;
}
}  // namespace

CellKind kind_of(std::string_view field) {
  // Most wrong delimiters give one huge field.
  constexpr std::size_t longest_number = 400;
  if (is_empty_field(field)) return CellKind::empty;
  if (trimmed(field).size() > longest_number) return CellKind::text;
  const std::string cell = unquoted(field);
  auto value = parse_number(cell, {.decimal = '.', .grouped = true});
  if (!value) value = parse_number(cell, {.decimal = ',', .grouped = true});
  if (!value) return CellKind::text;
  return std::isfinite(*value) ? CellKind::number : CellKind::missing;
}

std::size_t SampleRow::count(CellKind wanted) const {
  return static_cast<std::size_t>(std::ranges::count(kinds, wanted));
}

Sample take_sample(std::string_view head, const ReadOptions& options, bool has_free_text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  TextPlace start;
  while (head.substr(start.offset).starts_with(byte_order_mark)) {
    start.offset += byte_order_mark.size();
  }
  std::optional<char> delimiter = options.delimiter;
  Records lines(head.substr(start.offset), '\t');
  if (const auto first = lines.next()) {
    // Excel's way to name the delimiter.
    const std::string line = unquoted(first->text);
    if (line.starts_with("sep=") && line.size() > 4 && line[4] != '"' &&
        line.find_first_not_of(line[4], 4) == std::string::npos) {
      delimiter = delimiter.value_or(line[4]);
      start = {start.offset + lines.offset(), lines.line()};
    }
  }
  if (!delimiter && has_free_text) delimiter = delimiter_around_names(head, start, options);
  return delimiter ? split_at(head, start, *delimiter)
                   : split_at_best_delimiter(head, start, options);
}

NumberStyle choose_number_style(std::span<const SampleRow> rows, char delimiter,
                                std::span<const std::size_t> columns, const Request& request) {
  if (request.options.decimal) return {.decimal = *request.options.decimal, .grouped = true};
  const MarkUse dots = find_use('.', rows, columns);
  const std::size_t commas = find_use(',', rows, columns).as_decimal;
  // Between commas, a few cells such as "1,2" are more likely two answers to one question.
  if (commas > dots.as_decimal && (delimiter != ',' || 10 * commas >= rows.size())) {
    request.note("read commas in numbers as decimal marks");
    return {.decimal = ','};
  }
  if (dots.as_decimal > 0 || delimiter == ',') return {};
  // Where semicolons separate fields, dots often separate thousands.
  if (delimiter == ';') return {.doubts_dots = true};
  if (!dots.unclear_example.empty()) {
    request.note(fmt::format("read {} as a fraction{}", shown(dots.unclear_example),
                             request.advice("if dots separate thousands, pass --decimal ,")));
  }
  return {};
}
}  // namespace whorl::io
