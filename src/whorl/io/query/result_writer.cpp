#include "whorl/io/query/result_writer.hpp"

#include <arrow/record_batch.h>

#include <set>

#include "whorl/io/query/arrow_vectors.hpp"
#include "whorl/io/table_writer.hpp"
#include "whorl/sql/expression/evaluate.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/values/spelling.hpp"

namespace whorl::io {
namespace {
using namespace sql;

bool suits_npy(const Field& field) {
  return field.type.is_exact() || field.type.is_float() || field.type.kind == Kind::boolean;
}

/// Readers of Parquet and IPC find columns by name.
void make_names_distinct(std::vector<Field>& fields) {
  std::set<std::string> taken;
  for (const Field& field : fields) taken.insert(field.name);
  std::set<std::string> seen;
  for (Field& field : fields) {
    const std::string given = field.name;
    for (int copy = 1; !seen.insert(field.name).second;) {
      do field.name = fmt::format("{}_{}", given, copy++);
      while (taken.contains(field.name));
    }
  }
}

void append_rows(fmt::memory_buffer& text, const Batch& rows, Range some, char separator) {
  std::string cell;
  for (std::size_t row = some.begin; row < some.end; ++row) {
    for (const Vector& column : rows.columns) {
      cell.clear();
      if (!column.is_null(row)) append_value(cell, column, row);
      column.type.is_text() ? append_cell(text, cell, separator) : text.append(cell);
      if (cell.empty() && !column.is_null(row)) text.append(std::string_view(R"("")"));
      text.push_back(&column == &rows.columns.back() ? '\n' : separator);
    }
  }
}

ColumnGroup as_numbers(const Vector& cells) {
  const Expr value = column({0, cells.type});
  const Vector doubles =
      evaluate(*cast(cells.type.kind == Kind::boolean ? cast(value, Kind::integer) : value,
                     Kind::double_precision),
               {cells.size, {cells}});
  std::vector<double> numbers(cells.size);
  for (std::size_t row = 0; row < cells.size; ++row) {
    numbers[row] = cells.is_null(row) ? NAN : doubles.cells<double>()[row];
    if (!cells.type.is_exact() || !(std::abs(numbers[row]) >= 0x1p53)) continue;
    throw Error(
        "a .npy result holds doubles, which would round a number of 2^53 or more; cast it, or "
        "write .parquet or .csv");
  }
  return {1, std::move(numbers)};
}
}  // namespace

ResultWriter::ResultWriter(const Context& context, OutputFile& file,
                           std::optional<FileFormat> format, std::vector<Field> fields)
    : context_(context),
      file_(file),
      format_(format.value_or(format_of_name(file.path()).value_or(FileFormat{}))),
      fields_(std::move(fields)),
      slabs_(std::clamp<std::size_t>(
                 (std::size_t{1} << (format_.is_text() ? 17 : 20)) / fields_.size(), 1, 1 << 17),
             slab_text_bytes, [this](const Batch& rows) { write(rows); }) {
  if (!format) check_table_path(file.path(), !std::ranges::all_of(fields_, suits_npy));
  if (format_.format == Format::npy) {
    slab_encoder_ = make_npy_encoder(file, 0);
  } else if (!format_.is_text()) {
    make_names_distinct(fields_);
    batch_encoder_ = make_batch_encoder(file, format_.format);
  } else if (file.is_terminal()) {
    slab_encoder_ = make_terminal_encoder(file);
  }
}

bool ResultWriter::add(const Batch& batch) {
  slabs_.add(batch);
  return !file_.reader_left();
}

void ResultWriter::finish() {
  slabs_.flush();
  if (!has_written_) {
    Batch none;
    for (const Field& field : fields_) none.columns.emplace_back(field.type, 0);
    write(none);
  }
  if (slab_encoder_) slab_encoder_->finish();
  if (batch_encoder_) batch_encoder_->finish();
}

void ResultWriter::write(const Batch& rows) {
  if (batch_encoder_) {
    batch_encoder_->write(
        *to_record_batch(rows, arrow_schema(fields_, format_.format == Format::ipc)));
  } else if (slab_encoder_) {
    slab_encoder_->write(as_slab(rows));
  } else {
    write_text(rows);
  }
  has_written_ = true;
}

void ResultWriter::write_text(const Batch& rows) {
  const char separator = format_.format == Format::csv ? ',' : '\t';
  const std::size_t block_rows = divide_up(std::size_t{1} << 14, fields_.size());
  std::vector<fmt::memory_buffer> blocks(
      std::max<std::size_t>(divide_up(rows.rows, block_rows), 1));
  for (const Field& field : std::span(fields_).first(has_written_ ? 0 : fields_.size())) {
    append_cell(blocks[0], field.name, separator);
    blocks[0].push_back(&field == &fields_.back() ? '\n' : separator);
  }
  context_.threads().for_each(blocks.size(), [&](std::size_t block, std::size_t) {
    append_rows(blocks[block], rows,
                {block * block_rows, std::min(rows.rows, (block + 1) * block_rows)}, separator);
    if (format_.compression != Compression::none)
      blocks[block] = compressed(blocks[block], format_.compression);
  });
  for (const fmt::memory_buffer& text : blocks) file_.write({text.data(), text.size()});
}

Slab ResultWriter::as_slab(const Batch& rows) const {
  Slab slab{.rows = rows.rows};
  for (const Vector& column : rows.columns) {
    slab.names.push_back(fields_[slab.names.size()].name);
    if (format_.format == Format::npy) {
      slab.groups.push_back(as_numbers(column));
      continue;
    }
    std::vector<std::string> cells(rows.rows);
    for (std::size_t row = 0; row < rows.rows; ++row)
      column.is_null(row) ? void(cells[row] = "NULL") : append_value(cells[row], column, row);
    slab.groups.push_back({1, std::move(cells)});
  }
  return slab;
}
}  // namespace whorl::io
