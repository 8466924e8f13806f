#include "whorl/io/table_reader.hpp"

#include <algorithm>

#include "whorl/core/error.hpp"
#include "whorl/io/read/reading.hpp"

namespace whorl::io {
namespace {
Bytes pack_rows(const NumericTable& table, Range rows) {
  std::vector<double> values;
  std::vector<std::string> ids;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    table.view().visit([&](auto matrix) {
      values.insert(values.end(), matrix.row(row).begin(), matrix.row(row).end());
    });
    if (!table.weights.empty()) values.push_back(table.weights[row]);
    if (!table.tags.empty()) ids.emplace_back(table.tags[row]);
    if (!table.ids.empty()) ids.emplace_back(table.ids[row]);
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
  NumericTable table{.names = whole.names,
                     .named = whole.named,
                     .total_rows = whole.total_rows,
                     .has_dropped_rows = whole.has_dropped_rows};
  cluster.broadcast(table.has_dropped_rows);
  cluster.broadcast(table.names);
  cluster.broadcast(table.named);
  cluster.broadcast(table.total_rows);
  const auto share_of = [&](std::size_t rank) {
    return even_share(table.total_rows, rank, cluster.size());
  };
  RowCollector own(table.names.size(), share_of(cluster.rank()).size(), context.memory());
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
        context.memory().relax();
      }
    }
  }
  own.move_into(table);
  return table;
}

NumericTable read_as_requested(Context& context, const std::string& path, const Request& request) {
  NumericTable table;
  const bool root_has_all =
      use_file(context, path, request, [&](Reading& reading) { table = reading.read_all(); });
  return root_has_all ? deal_out(context, table) : std::move(table);
}
}  // namespace

NumericTable read_table(Context& context, const std::string& path, const ReadOptions& options) {
  return read_as_requested(context, path, {.options = options});
}

NumericTable read_table_like(Context& context, const std::string& path, const NumericTable& data,
                             const ReadOptions& data_options) {
  Request request{.options = {.like = data.features()},
                  .is_companion = true,
                  .expected_extras = {data_options.id, data_options.weights}};
  std::erase(request.expected_extras, "");
  return read_as_requested(context, path, request);
}

Texts read_texts(Context& context, const std::string& path, const std::string& column,
                 const std::function<void(std::span<const std::string>)>& hear_names) {
  Texts texts;
  use_file(context, path,
           {.options = {.columns = {column}, .check_names = hear_names},
            .is_companion = true,
            .roles = {{.noun = "the text", .is_text = true, .may_be_empty = true}}},
           [&](Reading& reading) {
             reading.consume_all([&](RowBatch& batch, const TakeTurn& take_turn) {
               take_turn([&] {
                 for (const std::string& text : batch.ids) texts.push_back(text, context.memory());
               });
             });
           });
  return texts;
}

std::size_t stream_table(Context& context, const std::string& path, const ReadOptions& options,
                         const TakeRows& take) {
  std::size_t rows = 0;
  use_file(context, path, {.options = options},
           [&](Reading& reading) { rows = reading.stream(take); });
  context.cluster().broadcast(rows);
  return rows;
}

NumericTable read_own_table(Context& context, const std::string& path, const ReadOptions& options) {
  NumericTable table;
  Cluster alone;
  read_in(context, alone, path, name_of(path), {.options = options, .may_be_empty = true},
          [&](Reading& reading) { table = reading.read_all(); });
  return table;
}

NumericTable read_arrow_stream(Context& context, ArrowArrayStream* stream,
                               const ReadOptions& options) {
  Request request{.options = options, .may_be_empty = true};
  request.note = [&](const std::string& text) { context.observer().note(text); };
  Cluster alone;
  return Reading(context, alone, request, [&] { return open_arrow(stream, request); }).read_all();
}
}  // namespace whorl::io
