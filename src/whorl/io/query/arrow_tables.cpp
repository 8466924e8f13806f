// Tables whose rows Arrow decodes: IPC files, frames in memory, and .npy.
#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <numeric>

#include "whorl/io/arrow_status.hpp"
#include "whorl/io/query/arrow_vectors.hpp"
#include "whorl/io/query/tables.hpp"
#include "whorl/io/read/grouped_file.hpp"
#include "whorl/io/read/npy_header.hpp"
#include "whorl/io/variants/hts_input.hpp"

namespace whorl::io {
namespace {
constexpr std::size_t morsel_rows = 64 * sql::batch_rows;

/// Converts only the columns that are asked for.
class ArrowCursor final : public sql::Cursor {
 public:
  ArrowCursor(const sql::Table& table, std::span<const std::size_t> wanted, RecordBatches batches)
      : table_(table), wanted_(wanted.begin(), wanted.end()), batches_(std::move(batches)) {}

  std::size_t next() override {
    for (first_ += rows_; !batch_ || first_ == batch_->num_rows(); first_ = 0) {
      batch_ = in_file(table_.name, batches_);
      if (!batch_) return 0;
    }
    return rows_ = std::min<std::int64_t>(sql::batch_rows, batch_->num_rows() - first_);
  }

  sql::Vector column(std::size_t at, const sql::Picks* rows) override {
    const sql::Vector cells = vector_of(batch_->column(static_cast<int>(at))->Slice(first_, rows_),
                                        table_.fields[wanted_[at]].type);
    return rows != nullptr ? cells.take(*rows) : cells;
  }

 private:
  const sql::Table& table_;
  std::vector<std::size_t> wanted_;
  RecordBatches batches_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  std::int64_t first_ = 0;
  std::int64_t rows_ = 0;
};

/// A morsel is a run of groups of rows.
class GroupedTable final : public sql::Table {
 public:
  /// Gives these fields, from a group on.
  using Read = std::function<RecordBatches(std::size_t first, const std::vector<int>& fields)>;

  GroupedTable(std::string its_name, const arrow::Schema& schema,
               const std::vector<std::size_t>& group_rows, Read read)
      : read_(std::move(read)) {
    name = std::move(its_name);
    for (const auto& field : schema.fields()) fields.push_back(field_of(*field));
    for (std::size_t group = 0, held = morsel_rows; group < group_rows.size();
         held += group_rows[group++]) {
      if (held >= morsel_rows) firsts_.push_back(group), held = 0;
      rows += static_cast<double>(group_rows[group]);
    }
    morsels = firsts_.size();
    firsts_.push_back(group_rows.size());
  }

  [[nodiscard]] std::unique_ptr<sql::Cursor> open(
      std::size_t morsel, std::span<const std::size_t> wanted) const override {
    return std::make_unique<ArrowCursor>(
        *this, wanted,
        [batches = read_(firsts_[morsel], {wanted.begin(), wanted.end()}),
         left = firsts_[morsel + 1] - firsts_[morsel]]() mutable {
          return left-- > 0 ? batches() : nullptr;
        });
  }

 private:
  Read read_;
  std::vector<std::size_t> firsts_;
};

sql::TablePointer held_table(const std::string& name, const arrow::Schema& schema,
                             const RecordBatches& batches, const std::shared_ptr<void>& owner) {
  const auto groups = std::make_shared<arrow::RecordBatchVector>();
  std::vector<std::size_t> rows;
  while (const auto batch = batches()) {
    for (std::int64_t first = 0; first < batch->num_rows(); first += morsel_rows)
      rows.push_back(groups->emplace_back(batch->Slice(first, morsel_rows))->num_rows());
  }
  return std::make_shared<GroupedTable>(
      name, schema, rows, [groups, owner](std::size_t next, const std::vector<int>& fields) {
        return [groups, next, fields]() mutable {
          return checked((*groups)[next++]->SelectColumns(fields));
        };
      });
}

class HashingStream final : public arrow::io::OutputStream {
 public:
  explicit HashingStream(Hasher* hasher) : hasher_(hasher) {}

  using OutputStream::Write;
  arrow::Status Write(const void* bytes, std::int64_t count) override {
    hasher_->add({static_cast<const std::byte*>(bytes), static_cast<std::size_t>(count)});
    position_ += count;
    return {};
  }
  arrow::Status Close() override { return {}; }
  [[nodiscard]] bool closed() const override { return false; }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }

 private:
  Hasher* hasher_;
  std::int64_t position_ = 0;
};

std::shared_ptr<arrow::DataType> type_of(const NpyHeader& header) {
  const auto place = static_cast<std::size_t>(std::countr_zero(header.item_bytes));
  if (place > 3) throw InputError("its long doubles are not supported in a query");
  if (header.kind == 'f')
    return std::array{arrow::null(), arrow::float16(), arrow::float32(), arrow::float64()}.at(
        place);
  return (header.kind == 'i' ? arrow::SignedIntTypes() : arrow::UnsignedIntTypes()).at(place);
}

std::shared_ptr<arrow::RecordBatch> read_npy(const InputFile& file, const NpyHeader& header,
                                             Range rows, const std::vector<int>& fields) {
  const std::size_t width = header.item_bytes;
  const auto read = [&](std::size_t first, std::size_t count) {
    std::string bytes(count * width, '\0');
    if (file.read(header.data_offset + first * width, bytes) < bytes.size())
      throw InputError(std::string(damaged_file));
    return bytes;
  };
  const std::string block = header.fortran_order || fields.empty()
                                ? ""
                                : read(rows.begin * header.columns, rows.size() * header.columns);
  sql::Picks places(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) places[row] = row * header.columns;
  arrow::ArrayVector arrays;
  for (const std::size_t field : fields) {
    std::string items = header.fortran_order ? read(field * header.rows + rows.begin, rows.size())
                                             : std::string(rows.size() * width, '\0');
    if (!header.fortran_order)
      sql::gather_cells(&block[field * width], places, width, items.data());
    for (std::size_t at = 0; header.swapped && at < items.size(); at += width)
      std::reverse(&items[at], &items[at] + width);
    arrays.push_back(arrow::MakeArray(
        arrow::ArrayData::Make(type_of(header), std::ssize(places),
                               {nullptr, arrow::Buffer::FromString(std::move(items))}, 0)));
  }
  return arrow::RecordBatch::Make(
      arrow::schema(arrow::FieldVector(fields.size(), arrow::field("", type_of(header)))),
      std::ssize(places), arrays);
}
}  // namespace

sql::TablePointer stream_table(const std::string& name, ArrowArrayStream* stream, Hasher* hasher) {
  const std::string unreadable = name + ": Arrow can't take it as a table";
  const auto reader = checked(arrow::ImportRecordBatchReader(stream), unreadable);
  HashingStream sink(hasher);
  const auto writer =
      hasher != nullptr ? checked(arrow::ipc::MakeStreamWriter(&sink, reader->schema()), unreadable)
                        : nullptr;
  const auto next = [&] {
    auto batch = checked(reader->Next(), unreadable);
    if (batch && writer) check(writer->WriteRecordBatch(*batch), unreadable);
    return batch;
  };
  return held_table(name, *reader->schema(), next, nullptr);
}

sql::TablePointer ipc_table(const LocalFile& file, const Context& context) {
  const std::shared_ptr<GroupedFile> grouped =
      open_grouped(InputFile(file.path), Format::ipc, context);
  const auto schema = grouped->fields();
  std::vector<int> all(schema->num_fields());
  std::iota(all.begin(), all.end(), 0);
  if (!grouped->can_seek() || all.empty())
    return held_table(file.name, *schema, grouped->read(0, all, 0), grouped);
  return std::make_shared<GroupedTable>(
      file.name, *schema, grouped->group_rows(),
      [grouped](std::size_t first, const std::vector<int>& fields) {
        grouped->relax();
        // The file gives fields in its own order, and at least one.
        std::vector<int> sorted = fields.empty() ? std::vector{0} : fields;
        std::ranges::sort(sorted);
        std::vector<int> places;
        for (const int field : fields)
          places.push_back(
              static_cast<int>(std::ranges::lower_bound(sorted, field) - sorted.begin()));
        return [batches = grouped->read(first, sorted, 0), places] {
          return checked(batches()->SelectColumns(places));
        };
      });
}

sql::TablePointer npy_table(const LocalFile& file) {
  std::string start(NpyHeader::max_bytes, '\0');
  start.resize(InputFile(file.path).read(0, start));
  const NpyHeader header = parse_npy_header(start, file.bytes.size());
  arrow::FieldVector fields;
  for (std::size_t column = 0; column < header.columns; ++column)
    fields.push_back(arrow::field(default_name(column), type_of(header)));
  const std::size_t step = std::clamp<std::size_t>(
      (std::size_t{1} << 19) / std::max<std::size_t>(header.columns, 1), 16, morsel_rows / 8);
  std::vector<std::size_t> groups;
  for (std::size_t first = 0; first < header.rows; first += step)
    groups.push_back(std::min(step, header.rows - first));
  return std::make_shared<GroupedTable>(
      file.name, *arrow::schema(fields), groups,
      [=](std::size_t next, const std::vector<int>& wanted) {
        return [=, input = std::make_shared<InputFile>(file.path)]() mutable {
          const std::size_t first = step * next++;
          return read_npy(*input, header, {first, std::min(header.rows, first + step)}, wanted);
        };
      });
}
}  // namespace whorl::io
