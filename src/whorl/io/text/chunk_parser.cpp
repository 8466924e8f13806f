#include "whorl/io/text/chunk_parser.hpp"

#include <arrow/buffer.h>
#include <arrow/csv/parser.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>

#include "whorl/core/error.hpp"

namespace whorl::io {
namespace {
// Arrow takes no run of blanks for one delimiter, and no blanks around a quoted field.
bool suits_arrow(std::string_view text, char delimiter) {
  const auto has = [&](std::string_view part) {
    return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
  };
  if (delimiter == ' ' && (has("\t") || has("  ") || has(" \n") || has(" \r") || has("\n ") ||
                           has("\r ") || text.starts_with(' ') || text.ends_with(' '))) {
    return false;
  }
  if (!has("\"")) return true;
  return (delimiter == ' ' || !(has(" \"") || has("\" "))) &&
         (delimiter == '\t' || !(has("\t\"") || has("\"\t")));
}

// It may be a row of only separators, which doesn't count.
bool has_a_row_without_values(const RowBatch& batch) {
  const MatrixView rows(batch.values.data(), batch.rows, batch.width);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    if (batch.width == 0
            ? trimmed(batch.ids[row * (batch.ids.size() / batch.rows)]).empty()
            : std::ranges::all_of(rows.row(row), [](double value) { return std::isnan(value); }))
      return true;
  }
  return false;
}

template <class Visit>
void visit_column(const arrow::csv::BlockParser& parser, std::size_t column, const Visit& visit) {
  std::ignore = parser.VisitColumn(static_cast<std::int32_t>(column),
                                   [&](const std::uint8_t* data, std::uint32_t size, bool, bool) {
                                     visit({reinterpret_cast<const char*>(data), size});
                                     return arrow::Status::OK();
                                   });
}
}  // namespace

ChunkParser::ChunkParser(const Dialect& dialect, const Selection& selection, NumberStyle style,
                         const Request& request)
    : dialect_(dialect),
      request_(request),
      style_(style),
      columns_(selection.numeric()),
      texts_(selection.textual()) {
  const auto& columns = dialect.schema.columns;
  for (std::size_t place = 0; place < dialect.usual_fields; ++place) {
    if (place >= columns.size() || columns[place].role == FileColumn::Role::spare) {
      spare_columns_.push_back(place);
    }
  }
}

bool ChunkParser::parse_regular(const TextChunk& chunk, RowBatch& batch) const {
  if (!suits_arrow(chunk.text, dialect_.delimiter) || !is_utf8(chunk.text)) return false;
  auto options = arrow::csv::ParseOptions::Defaults();
  options.delimiter = dialect_.delimiter;
  options.newlines_in_values = true;
  arrow::csv::BlockParser parser(options, static_cast<std::int32_t>(dialect_.usual_fields), -1,
                                 static_cast<std::int32_t>(chunk.records + 1));
  std::uint32_t parsed_bytes = 0;
  if (!parser.ParseFinal(chunk.text, &parsed_bytes).ok() || parsed_bytes != chunk.text.size()) {
    return false;
  }
  // Cells of several lines need a closer look.
  if (chunk.text.find('"') != std::string::npos &&
      std::cmp_greater_equal(
          count_line_breaks(
              std::string_view(chunk.text).substr(0, chunk.text.find_last_not_of("\r\n"))),
          parser.num_rows()))
    return false;
  batch.reset(static_cast<std::size_t>(parser.num_rows()), columns_.size());
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    std::size_t at = index;
    visit_column(parser, columns_[index], [&](std::string_view cell) {
      batch.values[at] = cell_value(cell, style_);
      at += columns_.size();
    });
  }
  batch.ids.resize(batch.rows * texts_.size());
  for (std::size_t index = 0; index < texts_.size(); ++index) {
    std::size_t at = index;
    visit_column(parser, texts_[index], [&](std::string_view cell) {
      batch.ids[std::exchange(at, at + texts_.size())] = cell;
    });
  }
  bool spares_are_empty = true;
  for (const std::size_t column : spare_columns_) {
    visit_column(parser, column, [&](std::string_view cell) { spares_are_empty &= cell.empty(); });
  }
  return spares_are_empty && are_fit(batch.values, request_) && !has_a_row_without_values(batch) &&
         !find_empty_label(batch, request_);
}

void ChunkParser::parse_by_record(const TextChunk& chunk, RowBatch& batch) const {
  batch.reset(0, columns_.size());
  const bool is_all_text = is_utf8(chunk.text);
  std::vector<Record> rows;
  Fields fields;
  // A bad cell in the rows above a misshapen one is the earlier fault.
  std::exception_ptr misshapen;
  try {
    Records records(chunk.text, dialect_.delimiter, chunk.start.line);
    while (const auto record = records.next()) {
      if (!is_all_text) require_text(record->text, record->line, request_);
      split_fields(record->text, dialect_.delimiter, fields);
      if (is_blank_row(fields)) continue;
      if (request_.options.pads_short_rows)
        fields.resize(std::max(fields.size(), dialect_.usual_fields));
      check_shape(*record, fields);
      append_row(fields, batch);
      rows.push_back(*record);
    }
  } catch (const InputError&) {
    misshapen = std::current_exception();
  }
  if (const auto fault = find_empty_label(batch, request_))
    throw InputError(fmt::format("line {}: {}", rows[fault->first].line, fault->second));
  screen(batch, request_, [&](std::size_t row, std::size_t index) {
    return describe_cell(rows[row], columns_[index]);
  });
  if (misshapen) std::rethrow_exception(misshapen);
}

void ChunkParser::check_shape(const Record& record, const Fields& fields) const {
  for (const std::string_view field : fields) {
    if (!is_quoted(field) || trimmed(field).ends_with('"') || count_line_breaks(field) == 0)
      continue;
    throw InputError(fmt::format(
        "line {}: a quote opens a cell, and takes in the next {}; put quotes round the whole cell, "
        "and double those in it",
        record.line, counted(count_line_breaks(field), "line")));
  }
  const std::size_t width = dialect_.schema.columns.size();
  if (fields.size() < width ||
      !std::ranges::all_of(std::span(fields).subspan(width), is_empty_field)) {
    std::string hint;
    if (!record.ended && fields.size() < width) {
      hint = "; the file may be truncated";
    } else if (record.line == dialect_.first_data_line && dialect_.schema.named) {
      hint = request_.advice(
          "if the first lines were misread, set --header, --delimiter or --decimal");
    }
    throw InputError(fmt::format("line {}: {}, not {}{}", record.line,
                                 counted(fields.size(), "field"), width, hint));
  }
  for (const std::size_t column : spare_columns_) {
    if (column >= width || is_empty_field(fields[column])) continue;
    throw InputError(fmt::format(
        "line {}: {} is in column {}, which has no name and is empty in the first rows; give the "
        "column a name",
        record.line, shown(unquoted(fields[column])), column + 1));
  }
}

void ChunkParser::append_row(const Fields& fields, RowBatch& batch) const {
  for (const std::size_t column : columns_) {
    const std::string_view field = fields[column];
    const double value =
        is_quoted(field) ? cell_value(unquoted(field), style_) : cell_value(field, style_);
    const bool is_missing =
        std::isinf(value) &&
        std::ranges::count(request_.options.missing_words, ascii_lower(trimmed(unquoted(field))),
                           ascii_lower) > 0;
    batch.values.push_back(is_missing ? NAN : value);
  }
  for (const std::size_t column : texts_) batch.ids.push_back(unquoted(fields[column]));
  ++batch.rows;
}

std::string ChunkParser::describe_cell(const Record& record, std::size_t column) const {
  Fields fields;
  split_fields(record.text, dialect_.delimiter, fields);
  const std::string_view before(record.text.begin(), fields[column].begin());
  return fmt::format("line {}, column {}: {}", record.line + count_line_breaks(before),
                     shown(dialect_.schema.columns[column].name),
                     explain(std::string(trimmed(unquoted(fields[column]))), record));
}

std::string ChunkParser::explain(const std::string& cell, const Record& record) const {
  if (cell.empty()) return "the cell is empty";
  if (const auto value = parse_number(cell, style_)) {
    if (std::isnan(*value)) return shown(cell) + " is a missing value";
    return shown(cell) + " is infinite" + request_.advice_on_infinity();
  }
  const bool fits_dot = parse_number(cell, {.decimal = '.', .grouped = true}).has_value();
  const bool fits_comma = parse_number(cell, {.decimal = ',', .grouped = true}).has_value();
  if (fits_dot && fits_comma) {
    return shown(cell) + " could be a fraction, or have a mark between its thousands" +
           request_.advice("name the decimal mark with --decimal . or --decimal ,");
  }
  if (fits_dot || fits_comma) {
    const char mark = fits_dot ? '.' : ',';
    const std::string cause =
        mark == style_.decimal
            ? " has a mark between its thousands"
            : fmt::format(" is not a number where the decimal mark is '{}'", style_.decimal);
    return shown(cell) + cause +
           request_.advice(fmt::format("--decimal {} reads such numbers", mark));
  }
  if (record.line == dialect_.first_data_line && dialect_.schema.named &&
      dialect_.usual_fields == 1) {
    return shown(cell) + " is not a number; if it is the header, put a blank line below the title";
  }
  const bool may_be_header =
      record.line == dialect_.first_data_line && !dialect_.schema.named && !request_.options.header;
  return shown(cell) + " is not a number" + request_.advice_on_text() +
         (may_be_header ? request_.advice("if this line is a header, pass --header yes") : "");
}
}  // namespace whorl::io
