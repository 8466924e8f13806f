#include "whorl/io/table_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "whorl/core/error.hpp"
#include "whorl/io/read/row_collector.hpp"
#include "whorl/io/read/row_source.hpp"
#include "whorl/precision/exact_sum.hpp"

namespace whorl::io {
namespace {
std::unique_ptr<RowSource> open_source(const InputFile& file, const std::string& path,
                                       const Request& request, const Threads& threads) {
  if (file.signature().empty()) throw InputError("no rows: the file is empty");
  // The contents know best, but a binary format's name explains a file that lacks its signature.
  FileFormat format = format_of_signature(file.signature());
  if (const auto named = format_of_name(path); named && format.is_text()) format = *named;
  if (format.is_text()) return open_text(file, request);
  if (!file.is_seekable()) {
    throw InputError("only text can come through a pipe; give this table as a file");
  }
  if (format.format == Format::npy) return open_npy(file, request);
  return open_arrow(file, request, format.format, threads.count());
}

void count_rows(Cluster& cluster, const Request& request, std::size_t own_dropped_rows,
                NumericTable& table) {
  table.total_rows = cluster.allreduce(table.view().rows(), Sum{});
  const std::size_t dropped = cluster.allreduce(own_dropped_rows, Sum{});
  if (table.total_rows == 0) {
    throw InputError(dropped == 0 ? "no rows" : "no rows are left: each has a missing value");
  }
  if (dropped > 0) {
    request.note(fmt::format("left out {} with missing values, and kept {}",
                             counted(dropped, "row"), table.total_rows));
  }
}

// Spreadsheets often end in a row of totals, which would pass for an outlier.
void note_a_total_row(Cluster& cluster, const Request& request, const NumericTable& table) {
  constexpr std::size_t rows_in_a_sheet = std::size_t{1} << 20;
  if (table.total_rows < 4 || table.total_rows > rows_in_a_sheet) return;
  const std::size_t last = table.total_rows - 1 - cluster.place(table.view().rows()).first;
  bool all_zero = true;
  for (std::size_t column = 0; column < table.names.size(); ++column) {
    std::array<ExactSum, 2> sums;  // The other rows, and the last one.
    table.view().visit([&](auto rows) {
      for (std::size_t row = 0; row < rows.rows(); ++row)
        sums[row == last] += rows.row(row)[column];
    });
    cluster.allreduce_each(std::span<ExactSum>(sums), Sum{});
    if (std::abs(sums[0].value() - sums[1].value()) > 1e-4 * std::abs(sums[1].value())) return;
    all_zero &= sums[1].value() == 0;
  }
  if (!all_zero)
    request.note(
        "the last row is the sum of the others, but was read as data; delete it if it is a total");
}

NumericTable read_shares(Context& context, Cluster& cluster, const std::string& path,
                         const Request& request) {
  std::optional<InputFile> file;
  std::unique_ptr<RowSource> source;
  Selection selection;
  cluster.together([&] {
    source = open_source(file.emplace(path), path, request, context.threads());
    selection = select_columns(source->schema(), request);
  });
  NumericTable table{.named = source->schema().named};
  for (const std::size_t column : selection.features) {
    table.names.push_back(source->schema().columns[column].name);
  }

  RowCollector rows(table.names.size(), source->start(cluster, selection), context.memory_bytes());
  cluster.together([&] {
    if (auto whole = source->load_whole(context.threads())) {
      table.values = std::move(*whole);
      return;
    }
    for_each_batch(context.threads(), *source, std::bind_front(&RowCollector::add, &rows));
    rows.move_into(table);
  });
  count_rows(cluster, request, rows.dropped_rows(), table);
  if (source->is_text()) note_a_total_row(cluster, request, table);
  return table;
}

Bytes pack_rows(const NumericTable& table, Range rows) {
  std::vector<double> values;
  std::vector<std::string> ids;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    table.view().visit([&](auto matrix) {
      values.insert(values.end(), matrix.row(row).begin(), matrix.row(row).end());
    });
    if (!table.weights.empty()) values.push_back(table.weights[row]);
    if (!table.ids.empty()) ids.push_back(table.ids[row]);
  }
  ByteWriter writer;
  writer.write(values);
  writer.write(ids);
  return writer.take();
}

RowBatch unpack_rows(const Bytes& bytes, std::size_t rows) {
  ByteReader reader(bytes);
  RowBatch batch{.rows = rows, .values = reader.read<std::vector<double>>()};
  batch.width = batch.values.size() / rows;
  batch.ids = reader.read<std::vector<std::string>>();
  return batch;
}

// Shares out a table that the root alone has.
NumericTable deal_out(Context& context, const NumericTable& whole) {
  Cluster& cluster = context.cluster();
  NumericTable table{.names = whole.names, .named = whole.named, .total_rows = whole.total_rows};
  cluster.broadcast(table.names);
  cluster.broadcast(table.named);
  cluster.broadcast(table.total_rows);
  const auto share_of = [&](std::size_t rank) {
    return even_share(table.total_rows, rank, cluster.size());
  };
  RowCollector own(table.names.size(), share_of(cluster.rank()).size(), context.memory_bytes());
  const std::size_t step = divide_up(RowBatch::good_size, table.names.size());
  for (std::size_t rank = 0; rank < cluster.size(); ++rank) {
    for (std::size_t first = share_of(rank).begin; first < share_of(rank).end; first += step) {
      const Range rows{first, std::min(first + step, share_of(rank).end)};
      if (rank == cluster.rank()) {
        RowBatch batch =
            unpack_rows(rank == 0 ? pack_rows(whole, rows) : cluster.receive(0), rows.size());
        own.add(batch, [](const auto& in_order) { in_order(); });
      } else if (cluster.is_root()) {
        cluster.send(pack_rows(whole, rows), rank);
      }
    }
  }
  own.move_into(table);
  return table;
}

NumericTable read_on_root(Context& context, const std::string& path, const Request& request) {
  NumericTable whole;
  context.cluster().together([&] {
    Cluster alone;
    if (context.cluster().is_root()) whole = read_shares(context, alone, path, request);
  });
  return deal_out(context, whole);
}

NumericTable read_as_requested(Context& context, const std::string& path, Request request) {
  Cluster& cluster = context.cluster();
  const std::string name = path == "-" ? "standard input" : path;
  request.note = [&](const std::string& text) { context.observer().note(name + ": " + text); };
  bool root_only = cluster.size() > 1 && InputFile::is_pipe(path);
  cluster.broadcast(root_only);
  try {
    return root_only ? read_on_root(context, path, request)
                     : read_shares(context, cluster, path, request);
  } catch (const InputError& error) {
    throw InputError(name + ": " + error.what());
  }
}

void check_marks(const ReadOptions& options) {
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    throw UsageError("--decimal must be . or ,");
  }
  const char delimiter = options.delimiter.value_or(',');
  const bool is_taken = std::string_view("\"\r\n0123456789").find(delimiter) != std::string::npos;
  if (delimiter < 1 || delimiter > '~' || is_taken) {
    throw UsageError("--delimiter must be an ASCII character, and no digit, quote or line break");
  }
}
}  // namespace

NumericTable read_table(Context& context, const std::string& path, const ReadOptions& options) {
  check_marks(options);
  return read_as_requested(context, path, {.options = options});
}

NumericTable read_table_like(Context& context, const std::string& path, const NumericTable& data,
                             const ReadOptions& data_options) {
  Request request{.like = &data, .expected_extras = {data_options.id, data_options.weights}};
  std::erase(request.expected_extras, "");
  return read_as_requested(context, path, request);
}
}  // namespace whorl::io
