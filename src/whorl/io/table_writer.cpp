#include "whorl/io/table_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "whorl/core/descriptor.hpp"
#include "whorl/core/error.hpp"
#include "whorl/core/text_bytes.hpp"
#include "whorl/io/write/batch_encoder.hpp"

namespace whorl::io {
namespace {
FileFormat output_format(const std::string& path, bool has_text_column) {
  const auto format = format_of_name(path);
  std::error_code ignored;
  if (!format && !names_a_descriptor(path) && !std::filesystem::is_other(path, ignored)) {
    throw UsageError(fmt::format(
        "cannot tell which format to write to {}; end its name with .csv, .tsv or .txt (each also "
        "with .gz or .zst), .parquet, .arrow, .feather, .ipc or .npy",
        path));
  }
  if (format && format->format == Format::npy && has_text_column) {
    throw UsageError(fmt::format(
        "{} can hold only numbers, and this table has text; write .csv, .tsv or .parquet instead",
        path));
  }
  return format.value_or(FileFormat{});
}

std::unique_ptr<Encoder> make_encoder(Context& context, OutputFile& file, FileFormat format,
                                      std::size_t total_rows) {
  if (file.is_terminal()) return make_terminal_encoder(file);
  if (format.is_text()) return make_text_encoder(file, format, context.threads());
  if (format.format == Format::npy) return make_npy_encoder(file, total_rows);
  return make_batch_encoder(file, format.format);
}

template <class Cell>
std::span<const Cell> cells_of(std::span<const Cell> values) {
  return values;
}
std::span<const double> cells_of(MatrixView<const double> matrix) { return matrix.values(); }
const Texts& cells_of(const Texts* texts) { return *texts; }

/// How a Slab holds a column's values.
template <class Values>
using CellsFor = std::vector<
    typename std::remove_cvref_t<decltype(cells_of(std::declval<Values>()))>::value_type>;

std::size_t count_rows(const std::vector<Column>& columns) {
  if (columns.empty()) throw Error("a table needs a column");
  const auto count_cells = [](const Column& column) {
    return std::visit([](auto values) { return cells_of(values).size(); }, column.values);
  };
  const std::size_t rows =
      count_cells(columns.front()) / std::max<std::size_t>(columns.front().names.size(), 1);
  for (const Column& column : columns) {
    if (column.names.empty() || count_cells(column) != rows * column.names.size()) {
      throw Error("a table's columns must all have names, and equally many rows");
    }
  }
  return rows;
}

Slab empty_slab(const std::vector<Column>& columns) {
  Slab slab;
  for (const Column& column : columns) {
    slab.names.insert(slab.names.end(), column.names.begin(), column.names.end());
    std::visit([&]<class Values>(
                   Values) { slab.groups.push_back({column.names.size(), CellsFor<Values>()}); },
               column.values);
  }
  return slab;
}

void clear(Slab& slab) {
  slab.rows = 0;
  for (ColumnGroup& group : slab.groups) {
    std::visit([](auto& cells) { cells.clear(); }, group.cells);
  }
}

void copy_rows(const std::vector<Column>& columns, Range rows, Slab& slab) {
  slab.rows += rows.size();
  for (std::size_t index = 0; index < columns.size(); ++index) {
    ColumnGroup& group = slab.groups.at(index);
    std::visit(
        [&]<class Values>(Values values) {
          auto& cells = std::get<CellsFor<Values>>(group.cells);
          for (std::size_t cell = rows.begin * group.width; cell < rows.end * group.width; ++cell) {
            cells.emplace_back(cells_of(values)[cell]);
          }
        },
        columns[index].values);
  }
}

Bytes pack(const Slab& slab) {
  ByteWriter writer;
  for (const ColumnGroup& group : slab.groups) {
    std::visit([&](const auto& cells) { writer.write(cells); }, group.cells);
  }
  return writer.take();
}

/// The columns refer to `slab`, whose cells are replaced.
std::vector<Column> unpack(const Bytes& bytes, Slab& slab) {
  ByteReader reader(bytes);
  std::vector<Column> columns;
  for (ColumnGroup& group : slab.groups) {
    std::visit(
        [&]<class Cell>(std::vector<Cell>& cells) {
          cells = reader.read<std::vector<Cell>>();
          columns.push_back({std::vector<std::string>(group.width), std::span<const Cell>(cells)});
        },
        group.cells);
  }
  return columns;
}

// Slabs are cut by the table's shape alone, so no format's bytes depend on the ranks.
std::size_t rows_per_slab(FileFormat format, std::size_t width) {
  return std::max<std::size_t>((std::size_t{1} << 18) / width, format.is_text() ? 1 : 256);
}
}  // namespace

class TableWriter::State {
 public:
  State(Context& context, OutputFile& file, const std::vector<Column>& shape,
        std::size_t total_rows)
      : context_(context), slab_(empty_slab(shape)) {
    const bool has_text = std::ranges::any_of(slab_.groups, [](const ColumnGroup& group) {
      return std::holds_alternative<std::vector<std::string>>(group.cells);
    });
    context.cluster().together([&] {
      count_rows(shape);
      const FileFormat format =
          context.cluster().is_root() ? output_format(file.path(), has_text) : FileFormat();
      // A string takes as much memory as several numbers.
      slab_rows_ = rows_per_slab(format, slab_.names.size() + (has_text ? 5 : 0));
      if (context.cluster().is_root()) encoder_ = make_encoder(context, file, format, total_rows);
    });
  }

  void append(const std::vector<Column>& columns) {
    const std::size_t rows = count_rows(columns);
    for (std::size_t first = 0; first < rows;) {
      const std::size_t end = std::min(rows, first + slab_rows_ - slab_.rows);
      copy_rows(columns, {std::exchange(first, end), end}, slab_);
      if (slab_.rows == slab_rows_) flush();
      context_.memory().relax();
    }
  }

  void finish(const std::vector<Column>& last_rows) {
    Cluster& cluster = context_.cluster();
    // After a failure the messages go on, so that no rank is left waiting.
    std::exception_ptr failure;
    const auto attempt = [&](const std::function<void()>& work) {
      try {
        if (!failure) work();
      } catch (...) {
        failure = std::current_exception();
      }
    };
    if (!cluster.is_root()) send_waiting_slabs();
    if (!last_rows.empty()) attempt([&] { append(last_rows); });
    if (cluster.is_root()) {
      Slab arrived{.groups = slab_.groups};
      for (std::size_t rank = 1; rank < cluster.size(); ++rank) {
        for (Bytes parcel; !(parcel = cluster.receive(rank)).empty();)
          attempt([&] { append(unpack(parcel, arrived)); });
      }
    }
    if (slab_.rows > 0 || !has_flushed_) attempt([&] { flush(); });
    if (!cluster.is_root()) cluster.send({}, 0);
    if (cluster.is_root()) attempt([&] { encoder_->finish(); });
    cluster.together([&] {
      if (failure) std::rethrow_exception(failure);
    });
  }

 private:
  void flush() {
    if (encoder_) {
      encoder_->write(slab_);
    } else if (const Bytes parcel = pack(slab_); root_listens_) {
      context_.cluster().send(parcel, 0);
    } else {
      waiting_.push_back(as_text(parcel), on_disk_);
      on_disk_.relax();
    }
    has_flushed_ = true;
    clear(slab_);
  }

  void send_waiting_slabs() {
    root_listens_ = true;
    for (std::size_t index = 0; index < waiting_.size(); ++index) {
      context_.cluster().send(std::as_bytes(std::span<const char>(waiting_[index])), 0);
      on_disk_.relax();
    }
  }

  Context& context_;
  Slab slab_;
  std::size_t slab_rows_ = 0;
  bool has_flushed_ = false;
  std::unique_ptr<Encoder> encoder_;  // On the root.
  Memory on_disk_{0, 0};
  Texts waiting_;  // Packed slabs.
  bool root_listens_ = false;
};

TableWriter::TableWriter(Context& context, OutputFile& file, const std::vector<Column>& shape,
                         std::size_t total_rows)
    : state_(std::make_unique<State>(context, file, shape, total_rows)) {}
TableWriter::~TableWriter() = default;
void TableWriter::append(const std::vector<Column>& columns) { state_->append(columns); }
void TableWriter::finish(const std::vector<Column>& last_rows) { state_->finish(last_rows); }

void prepend_ids(std::vector<Column>& columns, const std::string& name, const Texts& ids) {
  const auto has_name = [&](const Column& column) {
    return std::ranges::count(column.names, ascii_lower(name), ascii_lower) > 0;
  };
  if (std::ranges::any_of(columns, has_name)) return prepend_ids(columns, "input_" + name, ids);
  columns.insert(columns.begin(), {{name}, &ids});
}

void check_table_path(const std::string& path, bool has_text_column) {
  output_format(path, has_text_column);
}

void write_table(Context& context, OutputFile& file, const std::vector<Column>& columns) {
  std::size_t own_rows = 0;
  context.cluster().together([&] { own_rows = count_rows(columns); });
  TableWriter(context, file, columns, context.cluster().place(own_rows).total).finish(columns);
}
}  // namespace whorl::io
