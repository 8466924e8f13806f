#include "whorl/io/table_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "whorl/core/error.hpp"
#include "whorl/io/write/encoder.hpp"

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
        "{} can hold only numbers, and ids are text; write .csv, .tsv or .parquet instead", path));
  }
  return format.value_or(FileFormat{});
}

std::unique_ptr<Encoder> make_encoder(Context& context, OutputFile& file, FileFormat format,
                                      std::size_t total_rows) {
  if (file.is_terminal()) return make_terminal_encoder(file);
  if (format.is_text()) return make_text_encoder(file, format, context.threads());
  if (format.format == Format::npy) return make_npy_encoder(file, total_rows);
  return make_arrow_encoder(file, format.format);
}

template <class Cell>
std::span<const Cell> cells_of(std::span<const Cell> values) {
  return values;
}

std::span<const double> cells_of(MatrixView<const double> matrix) { return matrix.values(); }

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
    std::visit(
        [&](auto values) {
          using Cell = decltype(cells_of(values))::value_type;
          slab.groups.push_back({column.names.size(), std::vector<Cell>{}});
        },
        column.values);
  }
  return slab;
}

void clear(Slab& slab) {
  for (ColumnGroup& group : slab.groups)
    std::visit([](auto& cells) { cells.clear(); }, group.cells);
}

void append_own(Slab& slab, const std::vector<Column>& columns, Range rows) {
  for (std::size_t index = 0; index < columns.size(); ++index) {
    ColumnGroup& group = slab.groups[index];
    std::visit(
        [&](auto values) {
          const auto part =
              cells_of(values).subspan(rows.begin * group.width, rows.size() * group.width);
          auto& cells = std::get<std::vector<typename decltype(part)::value_type>>(group.cells);
          cells.insert(cells.end(), part.begin(), part.end());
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

void append_packed(Slab& slab, const Bytes& bytes) {
  ByteReader reader(bytes);
  for (ColumnGroup& group : slab.groups) {
    std::visit(
        [&]<class Cells>(Cells& cells) {
          const auto part = reader.read<Cells>();
          cells.insert(cells.end(), part.begin(), part.end());
        },
        group.cells);
  }
}

// Brings the table's `rows` into the root's slab. Rank r holds counts[r] rows.
void gather(Cluster& cluster, const std::vector<Column>& columns,
            const std::vector<std::size_t>& counts, Range rows, Slab& slab) {
  clear(slab);
  slab.rows = rows.size();
  std::size_t first = 0;
  for (std::size_t rank = 0; rank < cluster.size(); first += counts[rank++]) {
    const Range part{std::max(rows.begin, first), std::min(rows.end, first + counts[rank])};
    if (part.begin >= part.end) continue;
    if (rank == cluster.rank()) {
      append_own(slab, columns, {part.begin - first, part.end - first});
      if (!cluster.is_root()) cluster.send(pack(slab), 0);
    } else if (cluster.is_root()) {
      append_packed(slab, cluster.receive(rank));
    }
  }
}

// Slabs are cut by the table's shape alone, so no format's bytes depend on the ranks.
std::size_t rows_per_slab(FileFormat format, std::size_t width) {
  const std::size_t cells = std::size_t{1} << (format.format == Format::parquet ? 21 : 19);
  return std::max<std::size_t>(cells / width, format.is_text() ? 1 : 256);
}
}  // namespace

void check_table_path(const std::string& path, bool has_text_column) {
  output_format(path, has_text_column);
}

void write_table(Context& context, OutputFile& file, const std::vector<Column>& columns) {
  Cluster& cluster = context.cluster();
  FileFormat format;
  std::size_t own_rows = 0;
  cluster.together([&] {
    own_rows = count_rows(columns);
    const bool has_text = std::ranges::any_of(columns, [](const Column& column) {
      return std::holds_alternative<std::span<const std::string>>(column.values);
    });
    if (cluster.is_root()) format = output_format(file.path(), has_text);
  });
  cluster.broadcast(format);
  const auto counts = cluster.allgather(own_rows);
  const std::size_t total_rows = std::reduce(counts.begin(), counts.end());

  const auto encoder =
      cluster.is_root() ? make_encoder(context, file, format, total_rows) : nullptr;
  Slab slab = empty_slab(columns);
  const std::size_t step = rows_per_slab(format, slab.names.size());
  for (std::size_t first = 0; first == 0 || first < total_rows; first += step) {
    gather(cluster, columns, counts, {first, std::min(total_rows, first + step)}, slab);
    cluster.together([&] {
      if (!encoder) return;
      encoder->write(slab);
      if (first + step >= total_rows) encoder->finish();
    });
  }
}
}  // namespace whorl::io
