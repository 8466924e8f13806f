// k-means on a table file, saved as a model for `whorl predict`.
//
//   mpirun -n 3 cluster_table cells.csv 12 cells.whorl
#include <cstdio>
#include <string>

#include "whorl/io/kmeans_model.hpp"
#include "whorl/runtime/program.hpp"

int main(int argc, char** argv) {
  return whorl::run_program("cluster_table", [&](whorl::Cluster& cluster) {
    if (argc != 4) throw whorl::UsageError("usage: cluster_table TABLE K MODEL");
    whorl::Context context(cluster);
    whorl::OutputFile file(cluster, argv[3]);
    const auto table = whorl::io::read_table(context, argv[1]);
    const auto result = whorl::kmeans::fit(context, table.view(), {.clusters = std::stoi(argv[2])});
    const whorl::io::KMeansModel model{.features = table.features(),
                                       .centers = result.share_of_centers(cluster),
                                       .inertia = result.inertia,
                                       .iterations = static_cast<double>(result.iterations)};
    model.write(cluster, file);
    whorl::OutputFile::commit(cluster, {&file});
    if (cluster.is_root()) std::printf("inertia %.17g\n", result.inertia);
  });
}
