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

template <class T>
constexpr std::string_view type_name = std::is_same_v<T, double>  ? "float64"
                                       : std::is_same_v<T, float> ? "float32"
                                                                  : "uint32";

[[noreturn]] void refuse_array(const std::string& name) {
  throw InputError(fmt::format("its array {} isn't as its header says", shown(name)));
}

template <class T>
Matrix<T> read_array(const Container& container, const std::string& name, const json& about) {
  const auto bytes = container.section("array/" + name);
  const std::size_t rows = about.at("rows");
  const std::size_t columns = about.at("columns");
  if (columns == 0 || rows != bytes.size() / sizeof(T) / columns ||
      rows * columns * sizeof(T) != bytes.size()) {
    refuse_array(name);
  }
  Matrix<T> array(rows, columns);
  ByteReader(bytes).fill(std::as_writable_bytes(array.values()));
  return array;
}

/// Its array has their lengths.
Texts read_texts(const Container& container, const std::string& name, const json& about) {
  const auto lengths = read_array<std::uint32_t>(container, name, about);
  std::string_view rest = container.text("text/" + name);
  Texts texts;
  for (const std::size_t length : lengths.values()) {
    if (length > rest.size()) refuse_array(name);
    texts.push_back(rest.substr(0, length), {});
    rest.remove_prefix(length);
  }
  return texts;
}

void read_part(const Container& container, const std::string& name, const json& about,
               SavedModel& model) {
  const std::string type = about.at("type");
  if (type == type_name<double>) {
    model.arrays[name] = read_array<double>(container, name, about);
  } else if (type == type_name<float>) {
    model.float_arrays[name] = read_array<float>(container, name, about);
  } else if (type == type_name<std::uint32_t>) {
    model.count_arrays[name] = read_array<std::uint32_t>(container, name, about);
  } else if (type == "text") {
    model.texts[name] = read_texts(container, name, about);
  } else {
    refuse_array(name);
  }
}

template <class T>
json describe(Cluster& cluster, MatrixView<const T> share) {
  return {{"type", type_name<T>},
          {"rows", cluster.place(share.rows()).total},
          {"columns", share.columns()}};
}

json describe(Cluster& cluster, const Texts* share) {
  return {{"type", "text"}, {"rows", cluster.place(share->size()).total}, {"columns", 1}};
}

template <class T>
void add_part(ContainerWriter& container, const std::string& name, MatrixView<const T> share) {
  container.add_shares("array/" + name, std::as_bytes(share.values()));
}

void add_part(ContainerWriter& container, const std::string& name, const Texts* share) {
  std::vector<std::uint32_t> lengths(share->size());
  for (std::size_t index = 0; index < share->size(); ++index)
    lengths[index] = static_cast<std::uint32_t>((*share)[index].size());
  container.add_shares("array/" + name, std::as_bytes(std::span(lengths)));
  const std::string_view letters = share->joined();
  container.add_shares("text/" + name, std::as_bytes(std::span(letters)));
}
}  // namespace

void write_model(Cluster& cluster, OutputFile& file, const ModelHeader& header,
                 const std::map<std::string, ModelPart>& parts) {
  json about{{"version", model_version},         {"kind", header.kind},
             {"columns", header.features.names}, {"named", header.features.named},
             {"settings", header.settings},      {"figures", header.figures},
             {"arrays", json::object()}};
  for (const auto& [name, part] : parts)
    about["arrays"][name] = std::visit([&](auto share) { return describe(cluster, share); }, part);
  const std::string text = about.dump(-1, ' ', false, json::error_handler_t::replace);
  ContainerWriter container(cluster, file);
  container.add("model", std::as_bytes(std::span(text)));
  for (const auto& part : parts)
    std::visit([&](auto share) { add_part(container, part.first, share); }, part.second);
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
    for (const auto& array : about.at("arrays").items())
      read_part(container, array.key(), array.value(), model);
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
