#include "whorl/io/graph/line_parser.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "whorl/io/text/records.hpp"
#include "whorl/io/text/sample.hpp"

namespace whorl::io {
using graph::Id;

namespace {
/// Reads eight digits at a time. Returns false unless there are from 1 to 18.
inline bool read_digits(const char*& at, Id& number) {
  static constexpr Id powers[] = {1,       10,        100,        1000,       10'000,
                                  100'000, 1'000'000, 10'000'000, 100'000'000};
  constexpr std::uint64_t each = 0x0101010101010101;
  number = 0;
  for (int total = 0;; total += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    word ^= '0' * each;
    const int count = std::countr_zero(((word + 0x76 * each) | word) & 0x80 * each) / 8;
    if (count == 0) return total > 0;
    if (total + count > 18) return false;
    word <<= 64 - 8 * count;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    number = number * powers[count] + static_cast<std::uint32_t>(word * 10'000 + (word >> 32));
    at += count;
    if (count < 8) return true;
  }
}

bool is_break(char letter) { return letter == '\n' || letter == '\r'; }
bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

/// Returns whether there was a delimiter.
inline bool skip_delimiter(const char*& at, char delimiter) {
  if (delimiter == ' ' ? !is_blank(*at) : *at != delimiter) return false;
  ++at;
  while (delimiter == ' ' && is_blank(*at)) ++at;
  return true;
}
}  // namespace

LineParser::LineParser(const LineLayout& layout, const ListRequest& request, Dictionary* dictionary)
    : layout_(layout),
      request_(request),
      dictionary_(dictionary),
      may_be_plain_(!layout.shape.has_text_ids && layout.columns.ids.front() == 0 &&
                    layout.columns.ids.back() == request.ids - 1),
      needed_fields_(
          std::max(std::ranges::max(layout.columns.ids), layout.columns.value.value_or(0)) + 1) {}

const char* LineParser::parse_plain_rest(const char* at) {
  const char delimiter = layout_.delimiter;
  std::size_t fields = request_.ids;
  double value = 0;
  for (; skip_delimiter(at, delimiter) && !is_break(*at); ++fields) {
    const char* const start = at;
    Id whole = 0;
    const bool has_digits = read_digits(at, whole);
    const char* const after_digits = at;
    while ((*at >= '+' && *at <= '9' && *at != delimiter) || *at == 'e' || *at == 'E') ++at;
    if (fields != layout_.columns.value) continue;
    value = has_digits && at == after_digits
                ? static_cast<double>(whole)
                : parse_number({start, at}, layout_.style).value_or(-1);
  }
  if (!is_break(*at) || fields != layout_.width || !(value >= 0)) return nullptr;
  if (layout_.columns.value) rows_.values.push_back(value);
  return at;
}

const char* LineParser::parse_plain(const char* at, const char* end) {
  const char delimiter = layout_.delimiter;
  const bool has_two = request_.ids == 2;
  const bool has_more = layout_.width > request_.ids;
  const Id least = layout_.matrix ? 1 : 0;
  const Id most = layout_.matrix ? layout_.matrix->vertices : INT64_MAX;
  while (at < end) {
    const char* next = at;
    Id source = 0;
    Id target = least;
    if (layout_.edge_letter != 0 && *next++ != layout_.edge_letter) break;
    if (delimiter == ' ') skip_delimiter(next, delimiter);
    if (!read_digits(next, source)) break;
    if (has_two && !(skip_delimiter(next, delimiter) && read_digits(next, target))) break;
    if (std::min(source, target) < least || std::max(source, target) > most) break;
    if (has_more || !is_break(*next)) next = parse_plain_rest(next);
    if (next == nullptr) break;
    rows_.ids.push_back(source);
    if (has_two) rows_.ids.push_back(target);
    at = next + (next[0] == '\r' && next[1] == '\n' ? 2 : 1);
  }
  return at;
}

void LineParser::split(std::string_view line) {
  std::string_view attributes = split_line(line, layout_.delimiter, fields_);
  // Lists of numbers are often joined from parts that have other separators.
  const auto has_ids = [&](std::span<const std::string_view> fields) {
    return std::ranges::all_of(layout_.columns.ids, [&](std::size_t column) {
      return column < fields.size() && !is_empty_field(fields[column]) &&
             trimmed(fields[column]).find_first_of(" \t,") == std::string_view::npos;
    });
  };
  if (may_be_plain_ && !request_.options.delimiter && !has_ids(fields_)) {
    std::vector<std::string_view> others;
    const char other =
        line.find(',') == std::string_view::npos || layout_.style.decimal == ',' ? ' ' : ',';
    const std::string_view rest = split_line(line, other, others);
    if (others.size() == layout_.width && has_ids(others)) {
      fields_ = std::move(others);
      attributes = rest;
    }
  }
  if (request_.wants_values && attributes.size() > 2)
    throw InputError(
        "weights can't be read from NetworkX's attributes; use write_weighted_edgelist");
}

void LineParser::check_width(std::string_view line) const {
  const std::size_t count = fields_.size();
  const std::size_t width = layout_.width;
  // A weight that is not used may come and go. Other rows of changing length are no edges.
  const bool spares_weight = !request_.wants_values && !layout_.shape.has_text_ids &&
                             !layout_.has_header && std::max(count, width) == request_.ids + 1;
  const bool ends_in_empty_cells = count < width && layout_.delimiter != ' ';
  if (count < width && layout_.delimiter == ' ' &&
      (line.starts_with('\t') || trimmed(line).find("\t\t") != std::string_view::npos))
    throw InputError("a cell between tabs is empty");
  if (ends_in_empty_cells && count < needed_fields_ &&
      count > std::ranges::max(layout_.columns.ids))
    throw InputError("the weight is missing");
  if (count >= needed_fields_ && (count == width || spares_weight || ends_in_empty_cells)) return;
  throw InputError(
      fmt::format("it has {}, where {} expected{}", counted(count, "field"),
                  width == 1 ? "1 is" : std::to_string(width) + " are",
                  count > width && request_.ids == 2 ? "; a line holds one edge" : ""));
}

void LineParser::parse_any(std::string_view line) {
  // Files that were joined have a byte order mark in the middle.
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  if (is_comment(line)) {
    if (!layout_.shape.has_text_ids || line.size() < 2 || is_blank(line[1])) return;
    split_line(line, layout_.delimiter, fields_);
    if (fields_.size() != layout_.width) return;
    throw InputError(fmt::format(
        "{} may be a comment or an id; put a space after a comment's first letter, and quote an id",
        shown(fields_.front())));
  }
  if (layout_.edge_letter != 0 && !trimmed(line).empty()) {
    if (is_dimacs_comment(line)) return;
    if (!line.starts_with(layout_.edge_letter))
      throw InputError(fmt::format("an edge's line starts with {}", layout_.edge_letter));
    line.remove_prefix(1);
  }
  split(line);
  if (fields_.empty() || line == "\x1a") return;
  if (!is_utf8(line))
    throw InputError("this is not UTF-8 text; name the encoding, as in --encoding windows-1252");
  check_width(line);
  for (const std::size_t column : layout_.columns.ids) {
    const std::string_view field = trimmed(fields_[column]);
    if (is_quoted(field) && (field.size() < 2 || !field.ends_with('"')))
      throw InputError("a quote doesn't end with its id, which can't hold a line break");
    const std::string contents = is_quoted(field) ? unquoted(field) : "";
    const std::string_view text = is_quoted(field) ? contents : field;
    if (text.empty()) throw InputError("an id is missing");
    const Id id = layout_.shape.has_text_ids ? dictionary_->id_of(text)
                                             : parse_id(trimmed(text), layout_.style.decimal);
    if (layout_.matrix && (id < 1 || id > layout_.matrix->vertices))
      throw InputError(fmt::format("{} is not from 1 to {}", id, layout_.matrix->vertices));
    rows_.ids.push_back(id);
  }
  add_weight();
}

void LineParser::add_weight() {
  if (!layout_.columns.value) return;
  const std::string text = unquoted(fields_[*layout_.columns.value]);
  if (const std::optional<double> value = parse_number(text, layout_.style))
    return rows_.add_value(*value, text, request_);
  const bool has_unclear_mark = kind_of(text) == CellKind::number;
  throw InputError(fmt::format(
      "the weight {} {}{}", shown(text),
      has_unclear_mark ? "has a mark that may be decimal or between thousands" : "is not a number",
      request_.advice(has_unclear_mark ? "--decimal names the decimal mark"
                                       : "--columns picks the columns")));
}

std::optional<LineFault> LineParser::parse(std::string_view text) {
  rows_.ids.clear();
  rows_.values.clear();
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); (at = may_be_plain_ ? parse_plain(at, end) : at) < end; ++at) {
    const char* const start = at;
    while (!is_break(*at)) ++at;
    try {
      if (at > start) parse_any({start, at});
    } catch (const InputError& error) {
      return LineFault{static_cast<std::size_t>(start - text.data()), error.what()};
    }
  }
  return std::nullopt;
}
}  // namespace whorl::io
