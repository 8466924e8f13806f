#include "whorl/io/text/dialect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "whorl/core/error.hpp"
#include "whorl/io/file_format.hpp"
#include "whorl/io/text/records.hpp"

namespace whorl::io {
namespace {
std::string name_in(std::string_view field) { return std::string(trimmed(unquoted(field))); }

// pandas names the columns of a bare array 0, 1, 2 …, and others may stand before or after them.
bool counts_from_zero(const SampleRow& row) {
  std::size_t next = 0;
  for (std::size_t column = 0; column < row.fields.size(); ++column) {
    if (row.kinds[column] != CellKind::number) continue;
    if (name_in(row.fields[column]) != std::to_string(next++)) return false;
  }
  return next >= 2 || (next == 1 && row.fields.size() == 2 && row.kinds[0] == CellKind::empty);
}

// Such as years or wavelengths: whole numbers that rise in equal steps.
bool looks_like_a_scale(const SampleRow& row) {
  std::vector<double> values;
  for (const std::string_view field : row.fields) {
    if (const auto value = parse_number(name_in(field), {})) values.push_back(*value);
  }
  if (values.size() < 2 || !(values[0] < values[1])) return false;
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (values[index] !=
        std::round(values[0] + static_cast<double>(index) * (values[1] - values[0])))
      return false;
  }
  return values.size() >= 5 || (values.front() >= 1800 && values.back() <= 2200);
}

// Beside its corner, a matrix's first row has the labels of the rows below. So has a symmetric one
// with an empty diagonal, but its cells are seldom distinct whole numbers.
bool names_the_rows_too(const SampleRow& row, std::span<const SampleRow> below) {
  if (row.kinds[0] == CellKind::number || below.size() < 2 || row.fields.size() <= below.size())
    return false;
  std::set<std::string> labels;
  for (std::size_t at = 0; at < below.size(); ++at) {
    const std::string label = name_in(below[at].fields[0]);
    const bool is_whole = label.find_first_not_of("0123456789") == std::string::npos;
    if (label != name_in(row.fields[at + 1]) || !labels.insert(label).second ||
        (!is_whole && below[at].kind(at + 1) == CellKind::empty))
      return false;
  }
  return true;
}

// Where the table starts among the sample's rows. Those before are titles.
struct Start {
  std::size_t row = 0;
  bool is_header = false;
};

class StartFinder {
 public:
  StartFinder(const Sample& sample, const Request& request)
      : sample_(sample), rows_(sample.rows), request_(request) {
    // The first row with numbers is itself in question, so it counts only if it is alone.
    std::vector<const SampleRow*> body;
    for (const SampleRow& row : rows_) {
      const bool fits = row.fields.size() == sample.width && !row.is_comment;
      if (fits && row.count(CellKind::number) > 0) body.push_back(&row);
    }
    if (body.size() > 1) body.erase(body.begin());
    for (std::size_t column = 0; column < sample.width; ++column) {
      const auto count = [&](CellKind kind) {
        return std::ranges::count(body, kind, [&](auto* row) { return row->kinds[column]; });
      };
      is_numeric_.push_back(count(CellKind::number) >= std::max(count(CellKind::text), 1L));
      is_used_.push_back(body.empty() || count(CellKind::empty) < std::ssize(body));
    }
  }

  [[nodiscard]] Start find() const {
    if (const auto start = start_of_matrix()) return *start;
    std::size_t full = 0;
    while (full < rows_.size() && may_be_title(full)) ++full;
    if (full < rows_.size() && says_names(rows_[full])) {
      if (request_.options.header != false) return {full, true};
      return {rows_[full].is_comment ? full + 1 : full, false};
    }
    // Broken rows of data are no titles, however few cells they fill.
    std::size_t first = full;
    while (first > 0 && holds_values(rows_[first - 1])) --first;
    if (request_.options.header != false && first > 0 && is_uneven_header(first - 1)) {
      return {first - 1, true};
    }
    if (first == rows_.size()) return {0, request_.options.header.value_or(true)};
    if (request_.options.header) return {first, *request_.options.header};
    if (request_.roles.empty()) refuse_if_mixed(rows_[first]);
    return {first, false};
  }

 private:
  [[nodiscard]] std::optional<Start> start_of_matrix() const {
    const ReadOptions& options = request_.options;
    if (!options.is_of_distances || options.header || rows_.size() < 3) return std::nullopt;
    const auto is_zero = [](const SampleRow& row) {
      return parse_number(name_in(row.fields[0]), {}) == 0;
    };
    const SampleRow& first = rows_[0];
    // PHYLIP starts with the number of rows.
    if (first.fields.size() == 1 && first.kind(0) == CellKind::number && !is_zero(first) &&
        rows_[1].kind(0) == CellKind::text)
      return Start{1, false};
    if (names_the_rows_too(first, std::span(rows_).subspan(1))) return Start{0, true};
    if (first.kind(0) == CellKind::number && first.fields.size() > 1 && !is_zero(first) &&
        is_zero(rows_[1]))
      return Start{0, true};
    return std::nullopt;
  }

  [[nodiscard]] bool may_be_title(std::size_t index) const {
    const SampleRow& row = rows_[index];
    const bool is_all_numbers = row.count(CellKind::number) > 1 && row.count(CellKind::text) == 0;
    if (is_all_numbers && !row.is_comment) return false;
    return !is_full(row) || is_preamble(index);
  }

  // Only a header's first cell may be empty, above an index.
  [[nodiscard]] bool is_full(const SampleRow& row) const {
    for (std::size_t column = 1; column < sample_.width; ++column) {
      if (is_used_[column] && row.kind(column) == CellKind::empty) return false;
    }
    return true;
  }

  [[nodiscard]] std::vector<std::string> above_numbers(const SampleRow& row, CellKind kind) const {
    std::vector<std::string> cells;
    for (std::size_t column = 0; column < std::min(sample_.width, row.fields.size()); ++column) {
      if (is_numeric_[column] && row.kinds[column] == kind) {
        cells.push_back(name_in(row.fields[column]));
      }
    }
    return cells;
  }

  [[nodiscard]] bool says_names(const SampleRow& row) const {
    if (!request_.roles.empty()) return names_roles(row);
    if (has_wanted_names(row) || (counts_from_zero(row) && !has_text_column_like(row))) return true;
    if (heads_an_index(row)) return true;
    if (request_.options.may_label_rows &&
        names_the_rows_too(row, {&row + 1, rows_.data() + rows_.size()}))
      return true;
    if (!above_numbers(row, CellKind::number).empty()) return false;
    if (std::ranges::count(is_numeric_, true) == 0) return row.count(CellKind::text) > 0;
    return !std::ranges::all_of(above_numbers(row, CellKind::text), looks_like_quantity);
  }

  // Ids may be words or numbers, and mixed, so neither shows a header. Values do.
  [[nodiscard]] bool names_roles(const SampleRow& row) const {
    if (has_wanted_names(row) || heads_an_index(row)) return true;
    const auto is_usual = [&](const Request::Role& role) {
      return std::ranges::any_of(
          row.fields, [&](std::string_view field) { return is_usual_name(name_in(field), role); });
    };
    const auto known = static_cast<std::size_t>(std::ranges::count_if(request_.roles, is_usual));
    const std::size_t last = request_.roles.size() - 1;
    if (known > last) return true;
    if (!request_.roles[last].is_text && last < sample_.width)
      return row.kind(last) == CellKind::text && !looks_like_quantity(name_in(row.fields[last]));
    const bool is_above_numbers =
        row.count(CellKind::number) == 0 && rows_.size() > 2 &&
        std::ranges::all_of(
            std::span(&row + 1, rows_.data() + rows_.size()),
            [](const SampleRow& other) { return other.kind(0) == CellKind::number; });
    return request_.options.header.value_or(known == 2 || is_above_numbers);
  }

  // Only its first cell is empty, above words or pandas' count from 0.
  [[nodiscard]] bool heads_an_index(const SampleRow& row) const {
    const std::span below(&row + 1, rows_.data() + rows_.size());
    if (row.kinds[0] != CellKind::empty || row.count(CellKind::empty) > 1 || below.size() < 2)
      return false;
    return std::ranges::all_of(below, [&](const SampleRow& other) {
      return other.kinds[0] == CellKind::text ||
             name_in(other.fields[0]) == std::to_string(&other - below.data());
    });
  }

  // Such as "20.5 g".
  static bool looks_like_quantity(const std::string& cell) {
    const auto value = parse_number(std::string_view(cell).substr(0, cell.find(' ')), {});
    return value && cell.find_first_of("0123456789") < 2;
  }

  // Whether the row's text is only what text columns have anyway, as in "ann,0,1".
  [[nodiscard]] bool has_text_column_like(const SampleRow& row) const {
    const std::size_t numbers = row.count(CellKind::number);
    return row.count(CellKind::text) > 0 && above_numbers(row, CellKind::text).empty() &&
           numbers < 4;
  }

  [[nodiscard]] bool has_wanted_names(const SampleRow& row) const {
    const auto& like = request_.options.like;
    const bool wants_like = like && request_.options.columns.empty();
    std::vector<std::string> wanted = wants_like ? like->names : request_.options.columns;
    wanted.insert(wanted.end(),
                  {request_.options.id, request_.options.tag, request_.options.weights});
    std::erase(wanted, "");
    if (wanted.empty()) return false;
    std::set<std::string> present;
    for (const std::string_view field : row.fields) present.insert(ascii_lower(name_in(field)));
    const auto is_present = [&](const auto& name) {
      return present.contains(ascii_lower(trimmed(name)));
    };
    const auto is_word = [](const auto& name) { return !parse_number(name, {}); };
    return std::ranges::all_of(wanted, is_present) &&
           (wants_like || std::ranges::any_of(wanted, is_word));
  }

  [[nodiscard]] bool holds_values(const SampleRow& row) const {
    if (row.is_comment) return false;
    if (row.count(CellKind::text) == 0) return true;
    if (is_prose(row)) return false;
    return row.count(CellKind::number) > 0 ||
           (row.fields.size() == sample_.width && std::ranges::count(is_numeric_, true) > 0 &&
            above_numbers(row, CellKind::text).empty());
  }

  [[nodiscard]] bool is_prose(const SampleRow& row) const {
    const auto has_spaced_comma = [](const SampleRow& any) {
      return any.fields.size() > 1 && any.fields[1].starts_with(' ');
    };
    return sample_.delimiter == ',' && row.kinds[0] == CellKind::text && has_spaced_comma(row) &&
           !has_spaced_comma(rows_.back());
  }

  [[nodiscard]] bool stands_apart(std::size_t index) const {
    return index + 1 < rows_.size() && rows_[index + 1].start.line > rows_[index].end.line;
  }

  // A title may be as wide as the table. Then it takes a sign, and a header below, to tell it.
  [[nodiscard]] bool is_preamble(std::size_t index) const {
    const SampleRow& row = rows_[index];
    const bool is_too_wide = row.fields.size() > sample_.width;
    if (row.is_comment && (is_too_wide || !says_names(row))) return true;
    for (std::size_t last = index; last + 1 < rows_.size(); ++last) {
      if (rows_[last].count(CellKind::text) == 0) return false;
      if (last > index && is_full(rows_[last]) && holds_values(rows_[last])) return false;
      const SampleRow& next = rows_[last + 1];
      if (!is_full(next) || next.fields.size() > sample_.width + 1 || !says_names(next)) continue;
      // In a file with a blank line after every row, one is no sign.
      const bool has_gap = stands_apart(last) && !stands_apart(last + 1);
      if (has_gap || row.is_comment || is_prose(row) ||
          (is_too_wide && next.fields.size() == sample_.width && sample_.delimiter == ' ')) {
        return true;
      }
    }
    return false;
  }

  // Names that don't cover the columns. If they are no header, the rows below will say so.
  [[nodiscard]] bool is_uneven_header(std::size_t index) const {
    const SampleRow& row = rows_[index];
    if (row.is_comment || is_prose(row)) return false;
    if (request_.options.header) return row.count(CellKind::text) > 1 || sample_.width <= 2;
    if (row.fields.size() < sample_.width && stands_apart(index)) return false;
    // One name above 1,5 may be one column with decimal commas.
    return row.count(CellKind::text) > 1 || (sample_.width == 2 && is_splittable(index + 1));
  }

  [[nodiscard]] bool is_splittable(std::size_t index) const {
    return index < rows_.size() &&
           (rows_[index - 1].fields.size() == 2 || is_quoted(rows_[index].fields[0]) ||
            rows_[index].text.find_first_not_of("0123456789+-, ") == std::string_view::npos);
  }

  void refuse_if_mixed(const SampleRow& row) const {
    const auto words = above_numbers(row, CellKind::text);
    const auto numbers = above_numbers(row, CellKind::number);
    if (words.empty() || numbers.empty() || row.fields.size() != sample_.width) return;
    throw InputError(
        fmt::format("line {} could be a header or data: {} is not a number, but {} is{}",
                    row.start.line, shown(words.front()), shown(numbers.front()),
                    request_.advice("if these are the columns' names, pass --header yes")));
  }

  const Sample& sample_;
  const std::vector<SampleRow>& rows_;
  const Request& request_;
  std::vector<bool> is_numeric_;
  std::vector<bool> is_used_;
};

// R's write.table gives its row names no header cell. They are quoted, words, or count from 1.
bool has_row_names(const SampleRow& header, std::span<const SampleRow> body, std::size_t width) {
  if (header.fields.size() + 1 != width || body.empty()) return false;
  std::set<std::string_view> seen;
  bool fills_last_column = false;
  for (const SampleRow& row : body) {
    if (row.fields.size() != width) continue;
    const std::string_view label = row.fields[0];
    const bool counts = width > 2 && body.size() > 1 && label == std::to_string(seen.size() + 1);
    const bool is_set_off = is_quoted(label) && !is_quoted(row.fields.back());
    const bool is_label = row.kinds[0] == CellKind::text || is_set_off || counts ||
                          (is_quoted(label) && row.kinds.back() == CellKind::text);
    if (!is_label || !seen.insert(label).second) return false;
    fills_last_column |= row.kinds.back() != CellKind::empty;
  }
  return fills_last_column;
}

std::vector<std::string> names_in(const SampleRow& header, std::span<const SampleRow> body,
                                  std::size_t width) {
  std::vector<std::string> names(has_row_names(header, body, width) ? 1 : 0);
  std::ranges::transform(header.fields, std::back_inserter(names), name_in);
  return names;
}

Schema make_schema(const std::vector<std::string>& names, bool named,
                   std::span<const SampleRow> body, const Request& request) {
  using Role = FileColumn::Role;
  Schema schema{.named = named};
  const auto leading_blanks = static_cast<std::size_t>(
      std::ranges::find_if_not(names, &std::string::empty) - names.begin());
  const std::set<std::string_view> taken(names.begin(), names.end());
  for (const std::string& name : names) {
    const std::size_t place = schema.columns.size();
    const auto is_empty = [&](const SampleRow& row) { return row.kind(place) == CellKind::empty; };
    FileColumn column{name.empty() ? default_name(place) : name};
    column.is_text =
        place == 0 && 2 * std::ranges::count(body, CellKind::text, [](const SampleRow& row) {
                        return row.kind(0);
                      }) > std::ssize(body);
    if (name.empty() && taken.contains(column.name)) column.name.insert(0, "unnamed_");
    if (name.empty() && std::ranges::all_of(body, is_empty)) {
      column.role = Role::spare;
    } else if (named && names.size() > 1 && (place < leading_blanks || name == "Unnamed: 0")) {
      column.role = Role::index;
      request.note(fmt::format("read column {} ({}) as an index of row labels, not as a feature",
                               place + 1, name.empty() ? "without a name" : shown(name)));
    }
    schema.columns.push_back(std::move(column));
  }
  const auto spares = std::ranges::count(schema.columns, Role::spare, &FileColumn::role);
  while (!schema.columns.empty() && schema.columns.back().role == Role::spare) {
    schema.columns.pop_back();
  }
  if (spares > 0) {
    request.note(fmt::format("skipped {} with neither a name nor values",
                             counted(static_cast<std::size_t>(spares), "column")));
  }
  return schema;
}

// Questions or units, as Qualtrics and data loggers put them between the names and the numbers.
std::size_t count_descriptions(std::span<const SampleRow> below_header, std::size_t width) {
  constexpr std::size_t most = 3;
  const auto starts_with_a_digit = [](std::string_view field) {
    return name_in(field).find_first_of("0123456789") == 0;
  };
  const auto is_words = [width](const SampleRow& row) {
    return row.count(CellKind::text) == width;
  };
  const auto data = std::ranges::find_if_not(below_header, is_words);
  const auto rows = static_cast<std::size_t>(data - below_header.begin());
  if (rows == 0 || rows > most || data == below_header.end()) return 0;
  std::size_t above_numbers = 0;
  for (std::size_t column = 0; column < width; ++column) {
    if (data->kind(column) == CellKind::number &&
        !starts_with_a_digit(below_header.front().fields[column]))
      ++above_numbers;
  }
  return above_numbers >= 2 ? rows : 0;
}

void note_start(const Sample& sample, Start start, const Request& request) {
  if (start.row > 0) {
    request.note(fmt::format("skipped {} above the table, from {} on",
                             counted(start.row, "title line"), shown(sample.rows[0].text)));
  }
  if (request.options.header) return;
  const SampleRow& row = sample.rows[start.row];
  if (start.is_header && counts_from_zero(row)) {
    request.note(fmt::format("read line {} as a header, because it counts the columns from 0{}",
                             row.start.line, request.advice("--header no makes it data")));
  } else if (!start.is_header &&
             (row.text == "0" || counts_from_zero(row) ||
              (looks_like_a_scale(row) && !looks_like_a_scale(sample.rows.back())))) {
    request.note(fmt::format("read line {} as data, though it could be a numbered header{}",
                             row.start.line, request.advice("--header yes makes it one")));
  }
}
}  // namespace

Dialect detect_dialect(const Sample& sample, const Request& request) {
  if (sample.rows.empty()) throw InputError("no rows");
  const Start start = StartFinder(sample, request).find();
  if (start.row == sample.rows.size()) throw InputError("no rows");
  note_start(sample, start, request);

  const SampleRow& first = sample.rows[start.row];
  Dialect dialect{.delimiter = sample.delimiter,
                  .first_data_row = start.row + (start.is_header ? 1 : 0),
                  .body = start.is_header ? first.end : first.start};
  auto body = std::span(sample.rows).subspan(dialect.first_data_row);
  // Unless names are asked for, nothing shows which of such rows is the header.
  const bool is_sure =
      start.is_header && (!request.options.columns.empty() || request.options.header);
  if (const std::size_t skipped = is_sure ? count_descriptions(body, sample.width) : 0) {
    request.note(fmt::format("skipped {} of words below the header, from {} on",
                             counted(skipped, "row"), shown(body.front().text)));
    dialect.first_data_row += skipped;
    dialect.body = body[skipped - 1].end;
    body = body.subspan(skipped);
  }
  if (!body.empty()) dialect.first_data_line = body.front().start.line;
  const auto names = start.is_header ? names_in(first, body, sample.width)
                                     : std::vector<std::string>(sample.width);
  dialect.schema = make_schema(names, start.is_header, body, request);
  if (start.is_header && names_the_rows_too(first, body)) dialect.schema.columns[0].is_text = true;
  dialect.usual_fields = std::max(sample.width, dialect.schema.columns.size());
  return dialect;
}
}  // namespace whorl::io
