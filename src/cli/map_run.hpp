#pragma once
#include "cli/commands.hpp"
#include "cli/run.hpp"
#include "whorl/report/map_view.hpp"

namespace whorl::cli {
/// What mds and gtm both take.
struct MapArguments {
  /// After the command's own options.
  void declare(Options& options);

  std::string data;
  std::string color;
  std::string color_file;
  io::ReadOptions table;
  CommonOptions common;
};

/// Their run around the fit. All members are collective.
class MapRun : public Run {
 public:
  /// Opens the outputs, and reads the data.
  MapRun(Cluster& cluster, const MapArguments& arguments);

  [[nodiscard]] report::MapView view(MatrixView<const double> positions);
  void write_result(std::vector<io::Column> columns);

  /// This rank's ids, or else a matrix's names; or none.
  [[nodiscard]] const Texts& labels() const {
    return arguments_.table.id.empty() ? names_ : data.ids;
  }
  /// Throws InputError if another file's `ids`, if any, are the labels in another order.
  void require_same_order(const std::string& path, const Texts& ids);

  io::NumericTable data;

 private:
  void read_colours();

  const MapArguments& arguments_;
  OutputFile& output_;
  Texts names_;
  Texts tags_;
};

/// x0, x1 and so on.
[[nodiscard]] io::Column coordinates(MatrixView<const double> positions,
                                     const std::string& prefix = "x");
}  // namespace whorl::cli
