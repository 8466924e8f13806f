#include "cli/map_run.hpp"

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
  if (arguments.color_file.empty()) return;
  tags_ = io::read_texts(context(), arguments.color_file, arguments.color);
  if (const std::size_t rows = cluster.place(tags_.size()).total; rows != data.total_rows)
    throw InputError(fmt::format("{}: it has {}, and the map has {}", arguments.color_file,
                                 counted(rows, "row"), data.total_rows));
}

report::MapView MapRun::view(MatrixView<const double> positions) {
  return {context().cluster(), positions, arguments_.table.id.empty() ? labels : data.ids,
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
