#include "whorl/io/graph/counted_formats.hpp"

#include <fmt/format.h>

#include "whorl/io/text/records.hpp"

namespace whorl::io {
namespace {
std::vector<std::string_view> words_of(const SampleRow& row) {
  std::vector<std::string_view> words;
  split_line(row.text, ' ', words);
  return words;
}

bool is_number(std::string_view word) { return kind_of(word) == CellKind::number; }

LineLayout matrix_market(const std::string& banner, std::span<const SampleRow> rows,
                         const ListRequest& request) {
  const auto says = [&](std::string_view word) { return banner.find(word) != std::string::npos; };
  if (!says("coordinate") || request.ids != 2)
    throw InputError("of Matrix Market, only the coordinate format is a graph");
  if (request.wants_values && (says("complex") || says("skew")))
    throw InputError("complex or skew-symmetric values can't be weights");
  if (rows.empty()) throw InputError("the numbers of rows, columns and entries are missing");
  const std::vector<std::string_view> sizes = words_of(rows[0]);
  if (sizes.size() != 3 || !std::ranges::all_of(sizes, is_number))
    throw InputError(fmt::format("line {}: the numbers of rows, columns and entries should be here",
                                 rows[0].start.line));
  const auto size = [&](std::size_t field) { return parse_id(sizes[field]); };
  if (size(0) != size(1))
    throw InputError(
        fmt::format("the matrix is {} by {}, and a graph's is square", size(0), size(1)));
  const bool has_values = request.wants_values && !says("pattern");
  return {
      .width = says("pattern")   ? 2U
               : says("complex") ? 4U
                                 : 3U,
      .columns = {{0, 1}, has_values ? std::optional<std::size_t>(2) : std::nullopt},
      .shape = {.has_values = has_values, .is_undirected = says("symmetric") || says("hermitian")},
      .body = rows[0].end,
      .matrix = LineLayout::Matrix{size(0), static_cast<std::size_t>(size(2))}};
}

std::optional<LineLayout> dimacs(std::span<const SampleRow> rows, const ListRequest& request) {
  const auto problem = std::ranges::find_if_not(rows, is_dimacs_comment, &SampleRow::text);
  if (problem == rows.end() || request.ids != 2) return std::nullopt;
  const std::vector<std::string_view> words = words_of(*problem);
  if (words.size() != 4 || words[0] != "p" || !is_number(words[2]) || !is_number(words[3]))
    return std::nullopt;
  const bool has_arcs = words[1] == "sp";
  if (!has_arcs && words[1] != "edge" && words[1] != "edges" && words[1] != "col")
    return std::nullopt;
  const bool has_values = has_arcs && request.wants_values;
  // Files of edges disagree on whether each counts once or twice.
  const auto entries = has_arcs ? std::optional<std::size_t>(parse_id(words[3])) : std::nullopt;
  return LineLayout{.width = has_arcs ? 3U : 2U,
                    .columns = {{0, 1}, has_values ? std::optional<std::size_t>(2) : std::nullopt},
                    .shape = {.has_values = has_values, .is_undirected = !has_arcs},
                    .body = problem->end,
                    .matrix = LineLayout::Matrix{parse_id(words[2]), entries},
                    .edge_letter = has_arcs ? 'a' : 'e'};
}
}  // namespace

std::optional<LineLayout> counted_layout(std::string_view head, std::span<const SampleRow> rows,
                                         const ListRequest& request) {
  const std::string banner = ascii_lower(head.substr(0, head.find_first_of("\r\n")));
  auto layout = banner.starts_with("%%matrixmarket") ? matrix_market(banner, rows, request)
                                                     : dimacs(rows, request);
  if (layout) refuse_choices(request, false);
  return layout;
}
}  // namespace whorl::io
