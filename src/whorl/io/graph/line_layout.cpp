#include "whorl/io/graph/line_layout.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "whorl/io/graph/counted_formats.hpp"
#include "whorl/io/read/selection.hpp"
#include "whorl/io/text/records.hpp"
#include "whorl/io/text/sample.hpp"

namespace whorl::io {
namespace {
constexpr auto npos = std::string_view::npos;
using Rows = std::span<const SampleRow>;

/// The first lines that are neither blank nor comments. `place` moves past all before them.
std::vector<SampleRow> first_lines(std::string_view head, TextPlace& place) {
  constexpr std::size_t most_rows = 1000;
  std::vector<SampleRow> rows;
  for (TextPlace at = place; at.offset < head.size() && rows.size() < most_rows;) {
    const std::size_t end = std::min(head.find_first_of("\r\n", at.offset), head.size());
    const std::size_t next =
        std::min(end + (head.substr(end).starts_with("\r\n") ? 2 : 1), head.size());
    const SampleRow row{
        .text = head.substr(at.offset, end - at.offset), .start = at, .end = {next, at.line + 1}};
    at = row.end;
    if (row.text.find_first_not_of(" \t,;|\"") != npos && !is_comment(row.text))
      rows.push_back(row);
    if (rows.empty()) place = at;
  }
  return rows;
}

void split_rows(std::vector<SampleRow>& rows, char delimiter) {
  for (SampleRow& row : rows) {
    split_line(row.text, delimiter, row.fields);
    check_column_count(row.fields.size());
    row.kinds.clear();
    std::ranges::transform(row.fields, std::back_inserter(row.kinds), kind_of);
  }
}

/// The commonest number of fields, and how many rows have it. Of equals, the one met first.
std::pair<std::size_t, std::size_t> usual_width(Rows rows, std::size_t least) {
  std::map<std::size_t, std::size_t> counts;
  std::pair<std::size_t, std::size_t> best{least, 0};
  for (const SampleRow& row : rows) {
    const std::size_t width = row.fields.size();
    if (width >= least && ++counts[width] > best.second) best = {width, counts[width]};
  }
  return best;
}

bool has_numbers_in(const SampleRow& row, std::span<const std::size_t> columns) {
  return std::ranges::all_of(columns,
                             [&](std::size_t at) { return row.kind(at) == CellKind::number; });
}

bool are_mostly_numbers(Rows rows, std::span<const std::size_t> columns) {
  return 2 * std::ranges::count_if(rows, [&](auto& row) { return has_numbers_in(row, columns); }) >=
         std::ssize(rows);
}

/// One that makes numbers of the first fields, or else one that gives most rows the same width.
char choose_delimiter(std::vector<SampleRow>& rows, const ListRequest& request) {
  const std::vector<std::size_t> leading{0, request.ids - 1};
  const bool is_lone = request.ids == 1 && !request.wants_values;
  char best = '\t';
  std::pair<std::ptrdiff_t, std::size_t> best_merit;
  for (const char delimiter : {'\t', ';', ',', ' ', '|'}) {
    split_rows(rows, delimiter);
    const std::size_t second = 1;
    if (delimiter == ' ' && request.ids == 1 && request.has_text_ids == true &&
        (is_lone || !are_mostly_numbers(rows, {&second, 1})))
      continue;
    const auto numeric = std::ranges::count_if(rows, [&](const SampleRow& row) {
      return has_numbers_in(row, leading) && (is_lone || row.fields.size() > 1);
    });
    const std::size_t alike = usual_width(rows, 2).second;
    const std::pair merit(2 * numeric >= std::ssize(rows) ? numeric : 0,
                          2 * alike > rows.size() || !is_lone ? alike : 0);
    if (merit <= best_merit ||
        (delimiter == ',' && request.options.decimal == ',' && best_merit.second > 0))
      continue;
    // Spaces are in all kinds of text, so more rows of one width don't speak for them.
    if (delimiter == ' ' && merit.first <= best_merit.first && 2 * best_merit.second > rows.size())
      continue;
    // Blanks would close up the empty cells between tabs.
    if (delimiter == ' ' && best == '\t' && best_merit.second > alike) continue;
    best = delimiter;
    best_merit = merit;
  }
  return best;
}

std::vector<std::string> names_in(const SampleRow& row) {
  std::vector<std::string> names;
  for (const std::string_view field : row.fields) names.emplace_back(trimmed(unquoted(field)));
  return names;
}

/// Whether the first of the `rows` is a title or a header. `is_data` says that it is plainly not.
bool stands_above_data(Rows rows, std::size_t width, const ListRequest& request, bool& is_data) {
  const SampleRow& row = rows.front();
  const Rows below = rows.subspan(1);
  is_data = false;
  if (has_usual_names(names_in(row), request)) return true;
  if (width > request.ids && row.kind(0) == CellKind::empty && row.fields.size() == width)
    return true;
  is_data = true;
  if (below.empty()) return false;
  // pandas numbers the columns that have no names.
  const std::size_t first = 0;
  if (row.kind(0) == CellKind::number)
    return request.ids == 2 && names_in(row)[0] == "0" && row.kind(1) == CellKind::number &&
           names_in(row)[1] == "1" && std::ranges::none_of(below, [&](const SampleRow& other) {
             return has_numbers_in(other, {&first, 1});
           });
  const std::size_t filled = row.fields.size() - row.count(CellKind::empty);
  if (row.fields.size() != width && (filled < request.ids || filled > width)) return true;
  if (filled < request.ids && width > 1) return true;
  for (std::size_t column = 0; column < width; ++column) {
    const bool is_gap = row.kind(column) != CellKind::number && row.kind(column) != CellKind::text;
    if (are_mostly_numbers(below, {&column, 1}) && (column < request.ids || !is_gap))
      return row.kind(column) != CellKind::number &&
             (column > 0 || row.kind(1) != CellKind::number);
  }
  is_data = std::ranges::any_of(below, [&](const SampleRow& other) {
    return std::ranges::find_first_of(
               other.fields,
               std::span(row.fields).first(std::min(request.ids, row.fields.size()))) !=
           other.fields.end();
  });
  return false;
}

/// Takes the titles and the header off the `rows`, and returns the header's names.
std::vector<std::string> take_header(Rows& rows, LineLayout& layout, const ListRequest& request) {
  if (request.options.header == false) return {};
  std::vector<std::string> names;
  bool is_data = true;
  const std::size_t first_line = rows.front().start.line;
  const auto take = [&] {
    names = names_in(rows.front());
    layout.body = rows.front().end;
    rows = rows.subspan(1);
  };
  const auto is_header = [&] {
    return names.size() + 1 >= layout.width && std::ssize(names) - std::ranges::count(names, "") >=
                                                   static_cast<std::ptrdiff_t>(request.ids);
  };
  while (!rows.empty() && !has_usual_names(names, request) &&
         stands_above_data(rows, layout.width, request, is_data))
    take();
  if (!is_header() && !rows.empty() && request.options.header == true) {
    take();
  } else if (!is_header() && !rows.empty() && !is_data && request.ids == 2) {
    throw InputError(fmt::format("line {}, {}, may be a header or an edge; pass --header yes or no",
                                 rows.front().start.line, shown(rows.front().text)));
  }
  if (names.empty()) return {};
  if (!has_usual_names(names, request) || layout.body.line != first_line + 1) {
    request.note(fmt::format("took all up to line {} for a title or a header{}",
                             layout.body.line - 1, request.advice("--header no reads it as data")));
  }
  if (!is_header()) return {};
  // R leaves out the name of its row labels.
  if (names.size() + 1 == layout.width && !rows.empty()) names.insert(names.begin(), "");
  if (layout.delimiter != ' ' || rows.empty()) layout.width = std::max(layout.width, names.size());
  return names.size() == layout.width ? names : std::vector<std::string>();
}

void refuse_a_count_line(Rows rows, const LineLayout& layout) {
  if (rows.size() < 3 || layout.has_header || rows.front().fields.size() == layout.width) return;
  if (usual_width(rows.subspan(1), 1) != std::pair(layout.width, rows.size() - 1)) return;
  throw InputError(fmt::format(
      "line {} has {}, and the next have {}; if it holds counts, put a # before it",
      rows.front().start.line, counted(rows.front().fields.size(), "field"), layout.width));
}

std::set<std::string_view> values_in(Rows rows, std::size_t column) {
  std::set<std::string_view> values;
  for (const SampleRow& row : rows) {
    if (column < row.fields.size()) values.insert(trimmed(row.fields[column]));
  }
  return values;
}

/// As in "a 1 2", "1 -> 2" or "A binds B", where the word would become a vertex of all edges.
void refuse_a_word_for_the_edge(Rows rows, const LineLayout& layout, const ListRequest& request) {
  if (rows.empty() || layout.width < 3 || layout.has_header || request.ids != 2 ||
      !request.options.columns.empty())
    return;
  const auto is_numeric = [&](std::size_t at) { return are_mostly_numbers(rows, {&at, 1}); };
  const std::array values{values_in(rows, 0), values_in(rows, 1), values_in(rows, 2)};
  const auto meet = [&](std::size_t other) {
    return std::ranges::any_of(values[other],
                               [&](auto value) { return values[0].contains(value); });
  };
  const bool leads = !is_numeric(0) && is_numeric(1) && is_numeric(2) && values[0].size() == 1;
  const bool joins = !is_numeric(1) && is_numeric(0) == is_numeric(2) && !meet(1) &&
                     (values[1].size() == 1 || (meet(2) && values[1].size() <= values[2].size()));
  if (!leads && !joins) return;
  const std::size_t word = leads ? 0 : 1;
  if (values[word].empty()) return;
  throw InputError(
      fmt::format("{} may be a vertex or a kind of edge; pass --columns {},{} or --columns {},{}",
                  shown(*values[word].begin()), default_name(0), default_name(1),
                  default_name(1 - word), default_name(2)));
}

void note_what_may_surprise(Rows rows, std::span<const std::string> names, const LineLayout& layout,
                            const ListRequest& request) {
  if (rows.empty()) return;
  const std::vector<std::string> first = names_in(rows.front());
  const std::size_t id = layout.columns.ids[0];
  if (layout.shape.has_text_ids && id < first.size()) {
    if (!request.has_text_ids) request.note("read the ids as text, such as " + shown(first[id]));
    if (request.ids == 1 && !request.wants_values && names.empty())
      request.note(fmt::format("took {} for a vertex; a header is id or name", shown(first[id])));
  }
  for (std::size_t column = 0; column < std::min(names.size(), first.size()); ++column) {
    if (ascii_lower(first[column]) == "undirected" && ascii_lower(names[column]) == "type")
      request.note("the column 'Type' is not used; only --undirected takes directions away");
  }
}
}  // namespace

bool is_comment(std::string_view line) {
  line = trimmed(line);
  return line.starts_with('#') || line.starts_with('%') || line.starts_with("\"# ");
}

bool is_dimacs_comment(std::string_view line) {
  return line == "c" || line.starts_with("c ") || line.starts_with("c\t");
}

std::string_view split_line(std::string_view line, char delimiter,
                            std::vector<std::string_view>& fields) {
  std::size_t end = line.find_first_not_of("0123456789 \t,;.eE+-");
  const bool has_comment = end != npos && end > 0 && line.substr(end - 1).starts_with(" #") &&
                           trimmed(line.substr(0, end)).find_first_of(" \t,;") != npos;
  if (!has_comment) end = delimiter == ' ' && trimmed(line).ends_with('}') ? line.find(" {") : npos;
  split_fields(line.substr(0, end), delimiter, fields);
  while (!fields.empty() && is_empty_field(fields.back())) fields.pop_back();
  return end == npos || has_comment ? "" : trimmed(line.substr(end));
}

bool has_enough_rows(std::string_view head) {
  TextPlace start;
  return first_lines(head, start).size() >= 32;
}

LineLayout detect_layout(std::string_view head, const ListRequest& request) {
  refuse_other_formats(head);
  require_text(head.substr(0, head.find('\0') == npos ? 0 : npos), 1, request);
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  LineLayout layout;
  while (head.substr(layout.body.offset).starts_with(byte_order_mark))
    layout.body.offset += byte_order_mark.size();
  const std::string_view text = head.substr(layout.body.offset);
  std::vector<SampleRow> all = first_lines(head, layout.body);
  if (const auto counted = counted_layout(text, all, request)) return *counted;
  std::optional<char> delimiter = request.options.delimiter;
  if (!all.empty() && all[0].text.size() > 4 && all[0].text.starts_with("sep=")) {
    delimiter = delimiter.value_or(all[0].text[4]);
    layout.body = all[0].end;
    all.erase(all.begin());
  }
  layout.delimiter = delimiter ? *delimiter : choose_delimiter(all, request);
  split_rows(all, layout.delimiter);
  Rows rows = all;
  layout.width =
      usual_width(rows.subspan(rows.size() > 1 && rows[0].kind(0) != CellKind::number ? 1 : 0),
                  request.ids)
          .first;
  const auto names = rows.empty() ? std::vector<std::string>() : take_header(rows, layout, request);
  layout.has_header = !names.empty();
  refuse_a_count_line(rows, layout);
  refuse_a_word_for_the_edge(rows, layout, request);
  layout.columns = choose_columns(names, layout.width, request);
  layout.shape.has_values = layout.columns.value.has_value();
  layout.shape.has_text_ids =
      request.has_text_ids.value_or(!are_mostly_numbers(rows, layout.columns.ids));
  note_what_may_surprise(rows, names, layout, request);
  if (layout.columns.value)
    layout.style =
        choose_number_style(rows, layout.delimiter, {&*layout.columns.value, 1}, request);
  return layout;
}
}  // namespace whorl::io
