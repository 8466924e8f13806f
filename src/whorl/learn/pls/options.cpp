#include "whorl/learn/pls/options.hpp"

#include <fmt/format.h>

#include <array>

#include "whorl/core/hash.hpp"
#include "whorl/core/words.hpp"

namespace whorl::pls {
namespace {
using namespace std::string_view_literals;
constexpr std::array schemes{"path"sv, "centroid"sv, "factorial"sv};
constexpr std::array procedures{"lohmoller"sv, "wold"sv};
constexpr std::array missings{"mean"sv, "drop"sv};
constexpr std::array intervals{"percentile"sv, "bias-corrected"sv};

template <class Choice>
void pick(Choice& choice, std::string_view what, std::span<const std::string_view> names,
          std::string_view given) {
  const auto found = std::ranges::find(names, ascii_lower(given));
  if (found == names.end()) {
    throw UsageError(
        fmt::format("{} takes {}, not {}", what, fmt::join(names, " or "), shown(given)));
  }
  choice = static_cast<Choice>(found - names.begin());
}

void require_count(int count, int least, int most, std::string_view what) {
  if (count == 0 || (least <= count && count <= most)) return;
  throw UsageError(
      fmt::format("the number of {} must be from {} to {}, not {}", what, least, most, count));
}

void check_dominant(const std::vector<std::string>& dominant, const Model& model) {
  for (const std::string& indicator : dominant) {
    if (std::ranges::count(model.variables, indicator) > 0) continue;
    throw UsageError(fmt::format("the dominant indicator {} is not in {}; the nearest is {}",
                                 shown(indicator), model.source,
                                 shown(nearest_name(indicator, model.variables))));
  }
  for (const Construct& construct : model.constructs) {
    const auto is_dominant = [&](std::size_t item) {
      return std::ranges::count(dominant, model.variables[item]) > 0;
    };
    if (std::ranges::count_if(construct.items, is_dominant) > 1) {
      throw UsageError(shown(construct.name) + " can have only one dominant indicator");
    }
  }
}
}  // namespace

std::string_view name(Scheme scheme) { return schemes.at(static_cast<std::size_t>(scheme)); }
std::string_view name(Procedure procedure) {
  return procedures.at(static_cast<std::size_t>(procedure));
}
std::string_view name(Missing missing) { return missings.at(static_cast<std::size_t>(missing)); }
std::string_view name(Interval interval) {
  return intervals.at(static_cast<std::size_t>(interval));
}

void Options::choose(std::string_view scheme_name, std::string_view procedure_name,
                     std::string_view missing_name, std::string_view interval_name) {
  pick(scheme, "scheme", schemes, scheme_name);
  pick(procedure, "procedure", procedures, procedure_name);
  pick(missing, "missing", missings, missing_name);
  pick(interval, "interval", intervals, interval_name);
}

void check(const Options& options, const Model& model) {
  require_count(options.bootstrap, 2, 1'000'000, "resamples");
  require_count(options.permutations, 1, 1'000'000, "permutations");
  require_count(options.predict_folds, 2, 100'000, "folds");
  if (options.max_iterations < 1) throw UsageError("at least one iteration must be allowed");
  if (!(options.tolerance >= 0)) throw UsageError("the tolerance must be a number from 0 up");
  if (std::isnan(options.confidence) || options.confidence < 0.5 || options.confidence >= 1) {
    throw UsageError(fmt::format("the confidence must be from 0.5 to below 1, such as 0.95, not {}",
                                 options.confidence));
  }
  const Options usual;
  const bool permutes = options.by_group && options.permutations > 0;
  if (options.bootstrap == 0 && (options.interval != usual.interval ||
                                 (options.confidence != usual.confidence && !permutes))) {
    throw UsageError("intervals and their confidence need a bootstrap");
  }
  if (!options.by_group && !options.groups.empty())
    throw UsageError("the groups need a column to be found in: name it with --group");
  check_dominant(options.dominant, model);
}

Checkpoint::Facts facts_of(const Options& options, const Model& model) {
  std::string structure = fmt::format("{}", fmt::join(model.columns, "\n"));
  for (const Construct& construct : model.constructs) {
    structure += fmt::format("\n{} {} [{}] [{}] [{}]", construct.name, construct.is_mode_b,
                             fmt::join(construct.items, " "), fmt::join(construct.parts, " "),
                             fmt::join(construct.predictors, " "));
  }
  return {{"the analysis", "pls"},
          {"the spec", fmt::format("{:016x}", hash_of(std::as_bytes(std::span(structure))))},
          {"the scheme", std::string(name(options.scheme))},
          {"the procedure", std::string(name(options.procedure))},
          {"consistent", options.consistent ? "on" : "off"},
          {"the tolerance", fmt::to_string(options.tolerance)},
          {"the most iterations", fmt::to_string(options.max_iterations)},
          {"dominant", fmt::format("[{}]", fmt::join(options.dominant, ", "))},
          {"the missing values", fmt::format("[{}]", fmt::join(options.missing_values, ", "))},
          {"missing", std::string(name(options.missing))},
          {"the number of resamples", fmt::to_string(options.bootstrap)},
          {"the number of folds", fmt::to_string(options.predict_folds)},
          {"the number of permutations",
           options.by_group ? fmt::to_string(options.permutations) : "none"},
          {"the seed", fmt::to_string(options.seed)}};
}
}  // namespace whorl::pls
