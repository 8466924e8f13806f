#include "whorl/io/mf_model.hpp"

#include <cmath>

#include "whorl/io/text/numbers.hpp"

namespace whorl::io {
MfModel MfModel::from(SavedModel saved) try {
  const ModelHeader& header = saved.header;
  if (header.kind != kind) throw InputError("it is not a factorization");
  MfModel whole{{header.settings.at("feedback") == "implicit", header.figures.at("mean"),
                 std::move(saved.float_arrays.at("users")),
                 std::move(saved.float_arrays.at("items")), rows_in<std::uint32_t>(saved, "seen")},
                std::move(saved.texts.at("user_ids")),
                std::move(saved.texts.at("item_ids")),
                header.features,
                header.figures.at("train_rmse"),
                header.figures.at("iterations")};
  const mf::Model& model = whole.model;
  const auto is_finite = [](float value) { return std::isfinite(value); };
  if (model.users.columns() != model.items.columns() || model.users.columns() > mf::max_rank + 1 ||
      model.users.rows() != whole.users.size() || model.items.rows() != whole.items.size() ||
      model.seen.rows() != model.users.rows() || whole.columns.names.size() != 3 ||
      !std::ranges::all_of(model.users.values(), is_finite) ||
      !std::ranges::all_of(model.items.values(), is_finite) ||
      std::ranges::any_of(model.seen.entries(),
                          [&](std::uint32_t item) { return item >= model.items.rows(); })) {
    throw InputError("its factors make no sense");
  }
  return whole;
} catch (const std::out_of_range&) {
  throw InputError("a part of the model is missing");
}

void MfModel::write(Cluster& cluster, OutputFile& file) const {
  std::map<std::string, ModelPart> parts{{"users", model.users.view()},
                                         {"items", model.items.view()},
                                         {"user_ids", &users},
                                         {"item_ids", &items}};
  const auto lengths = add_rows(parts, "seen", model.seen);
  write_model(cluster, file,
              {std::string(kind),
               columns,
               {{"feedback", model.is_implicit ? "implicit" : "explicit"}},
               {{"mean", model.mean}, {"train_rmse", train_rmse}, {"iterations", iterations}}},
              parts);
}

IdIndex::IdIndex(const Texts& ids) : places_(ids.size()) {
  for (std::uint32_t place = 0; place < ids.size(); ++place) places_.emplace(ids[place], place);
}

std::uint32_t IdIndex::find(std::string_view id) const {
  auto found = places_.find(id);
  // pandas and NumPy write whole numbers as 9.0 or 9.00e+00 once they are among floats.
  if (found == places_.end() && id.find('.') != std::string_view::npos) {
    const double number = parse_number(id, {}).value_or(NAN);
    if (number == std::floor(number) && std::abs(number) < 0x1p53)
      found = places_.find(std::to_string(static_cast<std::int64_t>(number)));
  }
  return found == places_.end() ? mf::unknown : found->second;
}
}  // namespace whorl::io
