#include "whorl/io/model_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "whorl/io/read/selection.hpp"

namespace whorl::io {
namespace {
using nlohmann::json;
constexpr int model_version = 1;

json parse_header(std::string_view text) {
  return json::parse(text, [](int depth, json::parse_event_t, const json&) {
    if (depth > 8) throw InputError("its header is nested too deeply");
    return true;
  });
}

Matrix<double> read_array(const Container& container, const std::string& name, const json& about) {
  const auto bytes = container.section("array/" + name);
  const std::size_t rows = about.at("rows");
  const std::size_t columns = about.at("columns");
  const std::size_t values = bytes.size() / sizeof(double);
  if (about.at("type") != "float64" || columns == 0 || rows != values / columns ||
      rows * columns * sizeof(double) != bytes.size()) {
    throw InputError(fmt::format("its array {} isn't as its header says", shown(name)));
  }
  Matrix<double> array(rows, columns);
  ByteReader(bytes).fill(std::as_writable_bytes(array.values()));
  return array;
}
}  // namespace

void write_model(Cluster& cluster, OutputFile& file, const ModelHeader& header,
                 const std::map<std::string, MatrixView<const double>>& arrays) {
  json about{{"version", model_version},         {"kind", header.kind},
             {"columns", header.features.names}, {"named", header.features.named},
             {"settings", header.settings},      {"figures", header.figures},
             {"arrays", json::object()}};
  for (const auto& [name, share] : arrays) {
    about["arrays"][name] = {{"type", "float64"},
                             {"rows", cluster.place(share.rows()).total},
                             {"columns", share.columns()}};
  }
  const std::string text = about.dump(-1, ' ', false, json::error_handler_t::replace);
  ContainerWriter container(cluster, file);
  container.add("model", std::as_bytes(std::span(text)));
  for (const auto& [name, share] : arrays)
    container.add_shares("array/" + name, std::as_bytes(share.values()));
  container.finish();
}

SavedModel read_model(const Container& container) {
  if (container.has("checkpoint")) throw InputError("it is a checkpoint, not a model");
  try {
    const json about = parse_header(container.text("model"));
    if (about.at("version") > model_version) {
      throw NewerFormatError("a newer version of Whorl wrote this model: upgrade Whorl");
    }
    SavedModel model{{about.at("kind"),
                      {about.at("columns"), about.at("named")},
                      about.at("settings"),
                      about.at("figures")}};
    for (const auto& array : about.at("arrays").items()) {
      model.arrays[array.key()] = read_array(container, array.key(), array.value());
    }
    return model;
  } catch (const json::exception& error) {
    throw InputError(fmt::format("its header makes no sense ({})", error.what()));
  }
}

SavedModel read_model(const std::string& path) {
  try {
    return read_model(Container::open(path));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }
}
}  // namespace whorl::io
