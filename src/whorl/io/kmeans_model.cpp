#include "whorl/io/kmeans_model.hpp"

#include <algorithm>
#include <cmath>

namespace whorl::io {
KMeansModel KMeansModel::from(const SavedModel& saved) {
  const ModelHeader& header = saved.header;
  if (header.kind != kind) throw InputError("it is not a k-means model");
  try {
    KMeansModel model{header.features, kmeans::metric_named(header.settings.at("metric")),
                      saved.arrays.at("centers").view(), header.figures.at("inertia"),
                      header.figures.at("iterations")};
    const auto is_sound = [](double value) { return std::abs(value) <= 1e100; };
    if (model.centers.rows() == 0 || model.centers.columns() != header.features.names.size() ||
        !std::ranges::all_of(model.centers.values(), is_sound)) {
      throw InputError("its centers make no sense");
    }
    return model;
  } catch (const std::out_of_range&) {
    throw InputError("a part of the model is missing");
  } catch (const UsageError&) {
    throw NewerFormatError("only a newer version of Whorl knows its metric: upgrade Whorl");
  }
}

void KMeansModel::write(Cluster& cluster, OutputFile& file) const {
  write_model(cluster, file,
              {std::string(kind),
               features,
               {{"metric", std::string(name(metric))}},
               {{"inertia", inertia}, {"iterations", iterations}}},
              {{"centers", centers}});
}
}  // namespace whorl::io
