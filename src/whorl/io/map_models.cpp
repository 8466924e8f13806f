#include "whorl/io/map_models.hpp"

namespace whorl::io {
namespace {
template <class T>
MatrixView<const T> on_root(const Cluster& cluster, MatrixView<const T> whole) {
  return whole.slice(0, cluster.is_root() ? whole.rows() : 0);
}

template <class Items>
auto as_column(const Cluster& cluster, const Items& items) {
  return on_root(cluster, MatrixView(items.data(), items.size(), 1));
}

maps::Frame frame_in(const SavedModel& saved) {
  const std::span mean = saved.arrays.at("mean").values();
  return {{mean.begin(), mean.end()}, saved.header.figures.at("scale")};
}

std::size_t count_in(const ModelHeader& header, const std::string& name) {
  const double count = header.figures.at(name);
  if (!(count >= 0 && count < 0x1p32)) throw InputError("its map makes no sense");
  return static_cast<std::size_t>(count);
}
}  // namespace

MdsModel MdsModel::from(SavedModel saved) try {
  const ModelHeader& header = saved.header;
  if (header.kind != kind) throw InputError("it is not a map by mds");
  MdsModel whole{header.features,
                 {.frame = frame_in(saved),
                  .positions = std::move(saved.arrays.at("positions")),
                  .is_sammon = header.settings.at("weights") == "sammon",
                  .neighbours = count_in(header, "neighbors")},
                 header.figures.at("stress"),
                 header.figures.at("normalized_stress"),
                 header.figures.at("iterations")};
  if (whole.model.takes_distances()) {
    const std::span columns = saved.count_arrays.at("columns").values();
    whole.model.columns = Buffer<std::uint32_t>(columns.size());
    std::ranges::copy(columns, whole.model.columns.begin());
  } else {
    whole.model.features = std::move(saved.float_arrays.at("features"));
  }
  whole.model.check(header.features.names.size());
  return whole;
} catch (const std::out_of_range&) {
  throw InputError("a part of the model is missing");
}

void MdsModel::write(Cluster& cluster, OutputFile& file) const {
  std::map<std::string, ModelPart> parts{{"mean", as_column(cluster, model.frame.mean)},
                                         {"positions", on_root(cluster, model.positions.view())}};
  if (model.takes_distances()) {
    parts["columns"] = as_column(cluster, model.columns);
  } else {
    parts["features"] = on_root(cluster, model.features.view());
  }
  write_model(cluster, file,
              {std::string(kind),
               features,
               {{"weights", model.is_sammon ? "sammon" : "equal"}},
               {{"scale", model.frame.scale},
                {"neighbors", static_cast<double>(std::min(model.neighbours, mds::max_fitted))},
                {"stress", stress},
                {"normalized_stress", normalized_stress},
                {"iterations", iterations}}},
              parts);
}

GtmModel GtmModel::from(SavedModel saved) try {
  const ModelHeader& header = saved.header;
  if (header.kind != kind) throw InputError("it is not a map by gtm");
  GtmModel whole{header.features,
                 {{count_in(header, "across"), count_in(header, "up")},
                  frame_in(saved),
                  std::move(saved.arrays.at("centers")),
                  header.figures.at("variance"),
                  std::move(saved.arrays.at("weights"))},
                 header.settings.at("result") == "modes",
                 header.figures.at("log_likelihood"),
                 header.figures.at("iterations")};
  whole.model.check(header.features.names.size());
  return whole;
} catch (const std::out_of_range&) {
  throw InputError("a part of the model is missing");
}

void GtmModel::write(Cluster& cluster, OutputFile& file) const {
  write_model(cluster, file,
              {std::string(kind),
               features,
               {{"result", gives_modes ? "modes" : "means"}},
               {{"across", static_cast<double>(model.nodes.across)},
                {"up", static_cast<double>(model.nodes.up)},
                {"scale", model.frame.scale},
                {"variance", model.variance},
                {"log_likelihood", log_likelihood},
                {"iterations", iterations}}},
              {{"mean", as_column(cluster, model.frame.mean)},
               {"centers", on_root(cluster, model.centers.view())},
               {"weights", on_root(cluster, model.weights.view())}});
}
}  // namespace whorl::io
