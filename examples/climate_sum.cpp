// The total of a field of sea-surface volumes whose mean has been taken out. Nearly all of it
// cancels, so a plain sum changes with the number of ranks. The exact one doesn't.
// usage: climate_sum LATITUDES
#include <cmath>
#include <iomanip>
#include <iostream>
#include <numbers>
#include <numeric>

#include "whorl/precision_arrays/operations.hpp"
#include "whorl/runtime/context.hpp"
#include "whorl/runtime/program.hpp"

namespace {
/// Height times area, in cubic centimetres, for this rank's rows.
std::vector<double> make_field(whorl::Range rows, std::size_t latitudes) {
  const double step = std::numbers::pi / static_cast<double>(latitudes);
  std::vector<double> volumes;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const double from_pole = (static_cast<double>(row) + 0.5) * step;
    for (std::size_t column = 0; column < 2 * latitudes; ++column) {
      const double height =
          60 * std::sin(from_pole) + 25 * std::cos(3 * step * static_cast<double>(column));
      volumes.push_back(height * 4.06e17 * step * step * std::sin(from_pole));
    }
  }
  return volumes;
}

void sum_field(whorl::Cluster& cluster, std::size_t latitudes) {
  const whorl::Context context(cluster);
  auto volumes =
      make_field(whorl::even_share(latitudes, cluster.rank(), cluster.size()), latitudes);
  const auto exact_total = [&] {
    const whorl::ExactSum own = whorl::precision::exact_sum(context.threads(), volumes);
    return cluster.allreduce(own, whorl::Sum{}).value();
  };
  const double mean = exact_total() / static_cast<double>(2 * latitudes * latitudes);
  for (double& volume : volumes) volume -= mean;

  const auto parts = cluster.allgather(std::accumulate(volumes.begin(), volumes.end(), 0.0));
  const double exact = exact_total();
  if (!cluster.is_root()) return;
  std::cout << std::setprecision(17) << "plain " << std::accumulate(parts.begin(), parts.end(), 0.0)
            << "\nexact " << exact << '\n';
}
}  // namespace

int main(int argc, char** argv) {
  return whorl::run_program("climate_sum", [&](whorl::Cluster& cluster) {
    if (argc != 2) throw whorl::UsageError("usage: climate_sum LATITUDES");
    sum_field(cluster, std::stoull(argv[1]));
  });
}
