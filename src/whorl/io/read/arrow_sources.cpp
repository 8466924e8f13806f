#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>
#include <sys/mman.h>

#include <algorithm>
#include <numeric>

#include "whorl/io/arrow_status.hpp"
#include "whorl/io/read/grouped_file.hpp"
#include "whorl/io/read/parquet_numbers.hpp"
#include "whorl/io/read/row_source.hpp"

namespace whorl::io {
namespace {
RecordBatches batches_of(std::shared_ptr<arrow::RecordBatchReader> reader) {
  return [from = std::move(reader)] { return checked(from->Next()); };
}

class ParquetFile final : public GroupedFile {
 public:
  ParquetFile(const InputFile& file, bool use_threads, arrow::MemoryPool* pool) {
    // Without these, a whole row group of every column would be in memory at once.
    parquet::ReaderProperties properties(pool);
    properties.enable_buffered_stream();
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties(use_threads);
    arrow_properties.set_pre_buffer(false);

    constexpr std::string_view unreadable = "the file is truncated or damaged, or not Parquet";
    parquet::arrow::FileReaderBuilder builder;
    const auto input = checked(arrow::io::ReadableFile::Open(dup(file.descriptor()), pool));
    check(builder.Open(input, properties), unreadable);
    reader_ = checked(builder.memory_pool(pool)->properties(arrow_properties)->Build(), unreadable);
    if (!has_categories(*reader_)) return;

    // Arrow would give each batch a copy of all categories, and there may be one for each row.
    // Without the stored Arrow schema, they are plain values.
    const auto metadata = reader_->parquet_reader()->metadata();
    check(std::const_pointer_cast<arrow::KeyValueMetadata>(metadata->key_value_metadata())
              ->Delete("ARROW:schema"));
    check(builder.Open(input, properties, metadata), unreadable);
    reader_ = checked(builder.Build(), unreadable);
  }

  std::shared_ptr<arrow::Schema> fields() override {
    std::shared_ptr<arrow::Schema> schema;
    check(reader_->GetSchema(&schema));
    return schema;
  }

  std::vector<std::size_t> group_rows() override {
    std::vector<std::size_t> rows;
    const auto metadata = reader_->parquet_reader()->metadata();
    for (int group = 0; group < metadata->num_row_groups(); ++group) {
      const std::int64_t count = metadata->RowGroup(group)->num_rows();
      if (count < 0) throw InputError(std::string(damaged_file));
      rows.push_back(static_cast<std::size_t>(count));
    }
    return rows;
  }

  RecordBatches read(std::size_t first, const std::vector<int>& fields,
                     std::size_t batch_rows) override {
    std::vector<int> groups(static_cast<std::size_t>(reader_->num_row_groups()) - first);
    std::iota(groups.begin(), groups.end(), static_cast<int>(first));
    std::vector<int> leaves;
    for (const int field : fields) add_leaves(reader_->manifest().schema_fields[field], leaves);
    reader_->set_batch_size(static_cast<std::int64_t>(batch_rows));
    return batches_of(checked(reader_->GetRecordBatchReader(groups, leaves)));
  }

 private:
  static bool has_categories(const parquet::arrow::FileReader& reader) {
    return std::ranges::any_of(reader.manifest().schema_fields, [](const auto& column) {
      return column.field->type()->id() == arrow::Type::DICTIONARY;
    });
  }

  static void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
    if (field.is_leaf()) leaves.push_back(field.column_index);
    for (const auto& child : field.children) add_leaves(child, leaves);
  }

  std::unique_ptr<parquet::arrow::FileReader> reader_;
};

// The file is mapped, so that uncompressed batches of any size are used where they lie.
class IpcFile final : public GroupedFile {
 public:
  IpcFile(const InputFile& file, bool use_threads, arrow::MemoryPool* pool)
      : size_(file.size()),
        mapping_(mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.descriptor(), 0)),
        is_stream_(!file.signature().starts_with("ARROW1")),
        use_threads_(use_threads),
        pool_(pool) {
    if (mapping_ == MAP_FAILED) throw InputError("cannot read it: " + system_error_text());
  }
  IpcFile(const IpcFile&) = delete;
  IpcFile& operator=(const IpcFile&) = delete;
  ~IpcFile() override { munmap(mapping_, size_); }

  std::shared_ptr<arrow::Schema> fields() override {
    return is_stream_ ? open_stream({})->schema() : open_file({})->schema();
  }

  std::vector<std::size_t> group_rows() override {
    std::vector<std::size_t> rows;
    const RecordBatches next = read(0, {0}, 0);
    while (const auto batch = next()) {
      rows.push_back(static_cast<std::size_t>(batch->num_rows()));
      relax();
    }
    return rows;
  }

  RecordBatches read(std::size_t first, const std::vector<int>& fields, std::size_t) override {
    if (is_stream_) {
      RecordBatches next = batches_of(open_stream(fields));
      for (std::size_t group = 0; group < first; ++group) next();
      return [next] { return validated(next()); };
    }
    // Asked for some fields only, Arrow copies them. That pays when it spares most of the others.
    const bool wants_few = std::ssize(fields) * 4 <= this->fields()->num_fields();
    return [reader = open_file(wants_few ? fields : std::vector<int>{}), wants_few, fields,
            group = static_cast<int>(first)]() mutable -> std::shared_ptr<arrow::RecordBatch> {
      if (group == reader->num_record_batches()) return nullptr;
      const auto batch = checked(reader->ReadRecordBatch(group++));
      return validated(wants_few ? batch : checked(batch->SelectColumns(fields)));
    };
  }

  [[nodiscard]] bool can_seek() const override { return !is_stream_; }
  void relax() override { madvise(mapping_, size_, MADV_DONTNEED); }

 private:
  static constexpr std::string_view unreadable =
      "the file is truncated or damaged, or not Arrow IPC";

  // Arrow takes the offsets in a file on trust.
  static std::shared_ptr<arrow::RecordBatch> validated(std::shared_ptr<arrow::RecordBatch> batch) {
    if (batch) check(batch->ValidateFull());
    return batch;
  }

  [[nodiscard]] std::string_view bytes() const { return {static_cast<char*>(mapping_), size_}; }

  [[nodiscard]] std::shared_ptr<arrow::io::BufferReader> input() const {
    return std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes()));
  }

  [[nodiscard]] arrow::ipc::IpcReadOptions options(const std::vector<int>& fields) const {
    return {.memory_pool = pool_,
            .included_fields = fields,
            .use_threads = use_threads_,
            .ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment};
  }

  [[nodiscard]] std::shared_ptr<arrow::ipc::RecordBatchFileReader> open_file(
      const std::vector<int>& fields) const {
    return checked(arrow::ipc::RecordBatchFileReader::Open(input(), options(fields)), unreadable);
  }

  [[nodiscard]] std::shared_ptr<arrow::RecordBatchReader> open_stream(
      const std::vector<int>& fields) const {
    // Arrow would take a stream that is cut between two batches for a whole one.
    constexpr std::string_view end_of_stream("\xff\xff\xff\xff\0\0\0\0", 8);
    if (!bytes().ends_with(end_of_stream)) throw InputError(std::string(unreadable));
    return checked(arrow::ipc::RecordBatchStreamReader::Open(input(), options(fields)), unreadable);
  }

  std::size_t size_;
  void* mapping_;
  bool is_stream_;
  bool use_threads_;
  arrow::MemoryPool* pool_;
};

// A table that another library holds in memory.
class ImportedTable final : public GroupedFile {
 public:
  explicit ImportedTable(ArrowArrayStream* stream) {
    constexpr std::string_view unreadable = "Arrow can't take it as a table";
    const auto reader = checked(arrow::ImportRecordBatchReader(stream), unreadable);
    fields_ = reader->schema();
    batches_ = checked(reader->ToRecordBatches(), unreadable);
  }

  std::shared_ptr<arrow::Schema> fields() override { return fields_; }

  std::vector<std::size_t> group_rows() override {
    std::vector<std::size_t> rows;
    for (const auto& batch : batches_) rows.push_back(static_cast<std::size_t>(batch->num_rows()));
    return rows;
  }

  RecordBatches read(std::size_t first, const std::vector<int>& fields, std::size_t) override {
    return [this, first, fields]() mutable -> std::shared_ptr<arrow::RecordBatch> {
      return first == batches_.size() ? nullptr : checked(batches_[first++]->SelectColumns(fields));
    };
  }

 private:
  std::shared_ptr<arrow::Schema> fields_;
  arrow::RecordBatchVector batches_;
};

class ArrowSource final : public RowSource {
 public:
  ArrowSource(std::unique_ptr<GroupedFile> file, const Request& request, Memory memory,
              const InputFile* parquet = nullptr)
      : parquet_(parquet),
        memory_(std::move(memory)),
        file_(std::move(file)),
        columns_(
            file_->fields(), [&](int field) { return file_->read(0, {field}, 64); }, request) {}

  ArrowSource(const ArrowSource&) = delete;
  ArrowSource& operator=(const ArrowSource&) = delete;
  ~ArrowSource() override {
    batch_.reset();
    batches_ = {};
    arrow::default_memory_pool()->ReleaseUnused();
    arrow::system_memory_pool()->ReleaseUnused();
  }

  [[nodiscard]] const Schema& schema() const override { return columns_.schema(); }

  std::size_t start(Cluster& cluster, const Selection& selection) override {
    cluster.together([&] {
      const std::vector<std::size_t> groups = file_->group_rows();
      const std::size_t rows = std::reduce(groups.begin(), groups.end());
      if (rows == 0) return;
      const std::vector<int> fields = columns_.select(selection);
      rest_ = even_share(rows, cluster.rank(), cluster.size());
      if (rest_.size() == 0) return;
      const bool is_flat =
          std::ranges::all_of(schema().columns, &std::string::empty, &FileColumn::list) &&
          std::ssize(schema().columns) == file_->fields()->num_fields();
      if (is_flat && selection.textual().empty() && !selection.weights)
        plain_fields_ = selection.features;
      std::size_t first = 0;
      while (held_.end + groups[first] <= rest_.begin) held_.end += groups[first++];
      task_rows_ = divide_up(RowBatch::good_size, columns_.values_per_row());
      start_batches(first, fields, std::ranges::max(groups));
    });
    return rest_.size();
  }

  BatchTask next() override {
    if (rest_.size() == 0) return {};
    while (held_.end <= rest_.begin) {
      batch_.reset();
      batch_ = batches_();
      if (!batch_) throw InputError("the file is truncated: it has fewer rows than it promises");
      held_ = {held_.end, held_.end + static_cast<std::size_t>(batch_->num_rows())};
    }
    if (++tasks_ % tasks_between_relaxing == 0) file_->relax();
    const std::size_t end = std::min({rest_.end, held_.end, rest_.begin + task_rows_});
    const Range rows{std::exchange(rest_.begin, end) - held_.begin, end - held_.begin};
    return [this, source = batch_, rows, before = held_.begin](RowBatch& batch) {
      columns_.convert(*source, rows, before, batch);
    };
  }

  bool load_whole(Context& context, NumericTable& table) override {
    return parquet_ != nullptr && !plain_fields_.empty() &&
           load_parquet_numbers(context, *parquet_, file_->group_rows(), plain_fields_, rest_,
                                table);
  }

 private:
  static constexpr std::size_t tasks_between_relaxing = 32;

  void start_batches(std::size_t first_group, const std::vector<int>& fields,
                     std::size_t group_rows) {
    constexpr std::size_t task_bytes = 4 * RowBatch::good_size * sizeof(double);
    const std::size_t allowed = memory_.budget_bytes() / 4;
    // Arrow's cost per column and batch is high, so a wide table gets larger batches.
    const std::size_t batch_tasks =
        std::min(std::clamp<std::size_t>(4096 / task_rows_, 16, 48), allowed / task_bytes / 4 + 1);
    // A column's open page and dictionary, packed and unpacked.
    const std::size_t decoder_bytes =
        fields.size() * std::min<std::size_t>(group_rows * 32, 4 << 20);
    const bool goes_by_column = decoder_bytes > allowed && fields.size() > 4 && file_->can_seek();
    batches_ = goes_by_column
                   ? read_by_column(*file_, first_group, fields, batch_tasks * task_rows_)
                   : file_->read(first_group, fields, batch_tasks * task_rows_);
    // What the data will take must leave room for this.
    reserved_ =
        memory_.reserve(batch_tasks * task_bytes + (goes_by_column ? 16 << 20 : decoder_bytes));
  }

  const InputFile* parquet_;
  std::vector<std::size_t> plain_fields_;  // If only numbers are wanted, each a field of its own.
  Memory memory_;
  std::shared_ptr<void> reserved_;

  std::unique_ptr<GroupedFile> file_;
  ArrowColumns columns_;
  RecordBatches batches_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  Range held_;  // The file's rows that batch_ holds.
  Range rest_;  // The rows of this rank that have no task yet.
  std::size_t task_rows_ = 0;
  std::size_t tasks_ = 0;
};
}  // namespace

std::unique_ptr<GroupedFile> open_grouped(const InputFile& file, Format format,
                                          const Context& context) {
  const std::size_t threads = context.threads().count();
  // Arrow decodes the columns of a batch side by side, on threads of its own.
  check<Error>(arrow::SetCpuThreadPoolCapacity(static_cast<int>(threads)), "no threads for Arrow");
  // Arrow's own allocator is faster, but keeps tens of megabytes that it has no more use for.
  const bool is_tight = context.memory().budget_bytes() < std::size_t{2} << 30;
  arrow::MemoryPool* pool = is_tight ? arrow::system_memory_pool() : arrow::default_memory_pool();
  if (format == Format::parquet) return std::make_unique<ParquetFile>(file, threads > 1, pool);
  return std::make_unique<IpcFile>(file, threads > 1, pool);
}

std::unique_ptr<RowSource> open_arrow(const InputFile& file, const Request& request, Format format,
                                      const Context& context) {
  return std::make_unique<ArrowSource>(open_grouped(file, format, context), request,
                                       context.memory(),
                                       format == Format::parquet ? &file : nullptr);
}

std::unique_ptr<RowSource> open_arrow(ArrowArrayStream* stream, const Request& request) {
  return std::make_unique<ArrowSource>(std::make_unique<ImportedTable>(stream), request, Memory());
}
}  // namespace whorl::io
