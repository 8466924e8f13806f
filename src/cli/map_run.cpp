#include "cli/map_run.hpp"

#include <filesystem>

#include "whorl/core/hash.hpp"
#include "whorl/io/square_matrix.hpp"
#include "whorl/runtime/fingerprint.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::cli {
void MapArguments::declare(Options& options) {
  options.table(table);
  options.common(common);
  options.model(common);
  options.report(common);
  options
      .text("--color", "COLUMN", color,
            "Colour the report's map by this column, which is then no feature")
      .needs("--report");
  options.text("--color-file", "FILE", color_file, "The table that has that column, if not DATA")
      .needs("--color");
  options.checkpoint(common);
}

MapRun::MapRun(Cluster& cluster, const MapArguments& arguments)
    : Run(cluster, arguments.common),
      arguments_(arguments),
      output_(open_table("map", arguments.common.output, !arguments.table.id.empty())) {
  protect(arguments.data);
  protect(arguments.color_file);
  io::ReadOptions options = arguments.table;
  if (arguments.color_file.empty()) options.tag = arguments.color;
  data = io::read_table(context(), arguments.data, options);
  if (options.is_of_distances) {
    naming(arguments.data, [&] { io::require_square(data); });
    const std::size_t first = cluster.place(data.view().rows()).first;
    for (std::size_t row = 0; row < data.view().rows(); ++row)
      names_.push_back(data.named || data.ids.empty() ? data.names[first + row] : data.ids[row],
                       {});
  }
  if (!arguments.color_file.empty()) read_colours();
}

void MapRun::read_colours() {
  const std::string& path = arguments_.color_file;
  std::string first_column;
  tags_ = io::read_texts(context(), path, arguments_.color,
                         [&](std::span<const std::string> names) { first_column = names.front(); });
  if (const std::size_t rows = context().cluster().place(tags_.size()).total;
      rows != data.total_rows)
    throw InputError(fmt::format("{}: it has {}, and the map has {}{}", path, counted(rows, "row"),
                                 data.total_rows, data.has_dropped_rows ? " that were kept" : ""));
  if (is_a_file(path)) require_same_order(path, io::read_texts(context(), path, first_column));
}

void MapRun::require_same_order(const std::string& path, const Texts& ids) {
  const auto in_any_order = [&](const Texts& texts) {
    std::uint64_t sum = 0;
    for (std::size_t row = 0; row < texts.size(); ++row)
      sum += hash_of(std::as_bytes(std::span(texts[row])));
    return context().cluster().allreduce(sum, Sum{});
  };
  const auto in_order = [&](const Texts& texts) {
    return fingerprint(context(), texts.size(),
                       [&](std::size_t row) { return std::as_bytes(std::span(texts[row])); });
  };
  if (in_any_order(ids) == in_any_order(labels()) && in_order(ids) != in_order(labels()))
    throw InputError(
        fmt::format("{}: its rows must stand in the order of those of {}", path, arguments_.data));
}

report::MapView MapRun::view(MatrixView<const double> positions) {
  return {context().cluster(), positions, labels(),
          arguments_.color_file.empty() ? data.tags : tags_, arguments_.color};
}

void MapRun::write_result(std::vector<io::Column> columns) {
  if (!arguments_.table.id.empty()) io::prepend_ids(columns, arguments_.table.id, data.ids);
  io::write_table(context(), output_, columns);
}

io::Column coordinates(MatrixView<const double> positions, const std::string& prefix) {
  io::Column column{{}, positions};
  for (std::size_t dim = 0; dim < positions.columns(); ++dim)
    column.names.push_back(prefix + std::to_string(dim));
  return column;
}
}  // namespace whorl::cli
