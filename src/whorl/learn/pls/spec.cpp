#include <fmt/format.h>

#include "whorl/core/words.hpp"
#include "whorl/learn/pls/model.hpp"
#include "whorl/learn/pls/pls.hpp"

namespace whorl::pls {
Spec::Spec(std::string_view text, const std::string& source) try {
  if (text.size() > max_bytes) throw InputError("it is longer than 1 MiB, which is the limit");
  if (text.find('\0') != std::string_view::npos)
    throw InputError("it is not text; save it as UTF-8");
  Model model = make_model(parse_statements(text));
  model.source = source;
  model_ = std::make_shared<const Model>(std::move(model));
} catch (const InputError& error) {
  throw InputError(fmt::format("{}: {}", source, error.what()));
}

const std::vector<std::string>& Spec::columns() const { return model_->columns; }

std::vector<std::size_t> Spec::find_columns(std::span<const std::string> names) const {
  Indices places;
  for (const std::string& column : columns()) {
    const auto is_it = [&](const std::string& name) { return trimmed(name) == trimmed(column); };
    const auto found = std::ranges::find_if(names, is_it);
    if (found == names.end()) {
      throw InputError(fmt::format(
          "no column is named {}, as line {} of {} has it{}", shown(column),
          model_->column_lines[places.size()], model_->source,
          names.empty() ? "" : "; the nearest is " + shown(nearest_name(column, names))));
    }
    if (std::ranges::count_if(names, is_it) > 1) {
      throw InputError(fmt::format("several columns are named {}; rename one", shown(column)));
    }
    places.push_back(static_cast<std::size_t>(found - names.begin()));
  }
  return places;
}
}  // namespace whorl::pls
