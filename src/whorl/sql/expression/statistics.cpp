#include <fmt/format.h>

#include "whorl/sql/expression/folding.hpp"
#include "whorl/sql/expression/functions.hpp"

namespace whorl::sql {
namespace {
constexpr Type double_type = Kind::double_precision;

/// Centred sums, by the updates of Welford and of Chan, Golub and LeVeque.
struct Moments {
  // NOLINTNEXTLINE(misc-redundant-expression): infinities must give NaN.
  void add(double y, double x) { merge({1, x, y, x - x, y - y, (x - x) * (y - y)}); }
  void add(double x) { add(x, x); }
  void merge(const Moments& other) {
    if (count == 0) {
      *this = other;
      return;
    }
    if (other.count == 0) return;
    const double share = other.count / (count + other.count);
    const double x_gap = other.x_mean - x_mean;
    const double y_gap = other.y_mean - y_mean;
    xx += other.xx + x_gap * x_gap * count * share;
    yy += other.yy + y_gap * y_gap * count * share;
    xy += other.xy + x_gap * y_gap * count * share;
    x_mean += x_gap * share;
    y_mean += y_gap * share;
    count += other.count;
  }

  double count = 0;
  double x_mean = 0;
  double y_mean = 0;
  double xx = 0;
  double yy = 0;
  double xy = 0;
};

using OfMoments = std::optional<double> (*)(const Moments&);

std::optional<double> of_sample(const Moments& m) {
  return only_if(m.count > 1, m.xy / (m.count - 1));
}
std::optional<double> of_population(const Moments& m) {
  return only_if(m.count > 0, m.xy / m.count);
}
template <OfMoments variance>
std::optional<double> deviation(const Moments& m) {
  const auto square = variance(m);
  return square ? std::sqrt(*square) : square;
}

const std::map<std::string_view, OfMoments> of_one_column{{"variance", of_sample},
                                                          {"var_samp", of_sample},
                                                          {"var_pop", of_population},
                                                          {"stddev", deviation<of_sample>},
                                                          {"stddev_samp", deviation<of_sample>},
                                                          {"stddev_pop", deviation<of_population>}};
const std::map<std::string_view, OfMoments> of_two_columns{
    {"covar_samp", of_sample},
    {"covar_pop", of_population},
    {"corr",
     [](const Moments& m) {
       return only_if(m.xx != 0 && m.yy != 0, m.xy / std::sqrt(m.xx * m.yy));
     }},
    {"regr_slope", [](const Moments& m) { return only_if(m.xx != 0, m.xy / m.xx); }},
    {"regr_intercept",
     [](const Moments& m) { return only_if(m.xx != 0, m.y_mean - m.x_mean * m.xy / m.xx); }},
    {"regr_r2", [](const Moments& m) {
       return only_if(m.xx != 0, m.yy == 0 ? 1 : m.xy * m.xy / (m.xx * m.yy));
     }}};

template <class Cell>
struct Listed {
  void write(ByteWriter& writer) const { writer.write(values); }
  static Listed read(ByteReader& reader) { return {reader.read<std::vector<Cell>>()}; }
  void add(const Cell& value) { values.push_back(value); }
  void merge(const Listed& other) {
    values.insert(values.end(), other.values.begin(), other.values.end());
  }
  /// Counted from 0.
  Cell ranked(double place) {
    const auto wanted = values.begin() + static_cast<std::ptrdiff_t>(place);
    std::nth_element(values.begin(), wanted, values.end(),
                     [](const Cell& a, const Cell& b) { return is_less(a, b); });
    return *wanted;
  }

  std::vector<Cell> values;
};

double fraction_in(const Expr& argument) {
  const Expr fraction = widened(argument, double_type);
  if (!fraction || !fraction->is_constant() || fraction->is_null())
    throw InputError("a percentile that is not a constant number is not supported");
  const double value = *fraction->value.cells<double>();
  if (!(value >= 0 && value <= 1))
    throw InputError(fmt::format("percentile value {} is not between 0 and 1", value));
  return value;
}

AggregateCall interpolated(const Expr& value, double fraction) {
  return folding<Listed<double>, double>(
      fmt::format("percentile_cont[{}]", fraction), {value}, double_type,
      [fraction](Listed<double>& state) -> std::optional<double> {
        if (state.values.empty()) return std::nullopt;
        const double place = fraction * static_cast<double>(state.values.size() - 1);
        const double low = state.ranked(place);
        const double rest = place - std::floor(place);
        return rest == 0 ? low : low + rest * (state.ranked(place + 1) - low);
      });
}

template <class Cell>
AggregateCall discrete(const Expr& value, double fraction) {
  return folding<Listed<Cell>, Cell>(
      fmt::format("percentile_disc[{}]", fraction), {value}, value->type,
      [fraction](Listed<Cell>& state) -> std::optional<Cell> {
        if (state.values.empty()) return std::nullopt;
        return state.ranked(
            std::max(std::ceil(fraction * static_cast<double>(state.values.size())) - 1, 0.0));
      });
}
}  // namespace

std::optional<AggregateCall> statistic(const std::string& name, Exprs arguments) {
  const std::size_t count = arguments.size();
  if (name == "percentile_disc" && count == 2) {
    const Type type = arguments[0]->type;
    if (!type.is_word() && !type.is_float() && !type.is_exact()) return std::nullopt;
    return (type.is_word()    ? discrete<Word>
            : type.is_float() ? discrete<double>
                              : discrete<Wide>)(arguments[0], fraction_in(arguments[1]));
  }
  for (Expr& argument : arguments) {
    argument = widened(argument, double_type);
    if (!argument) return std::nullopt;
  }
  if (name == "percentile_cont" && count == 2)
    return interpolated(arguments[0], fraction_in(arguments[1]));
  if (name == "median" && count == 1) return interpolated(arguments[0], 0.5);
  if (name.starts_with("exact_") && count == 1) {
    return folding<LazyExactSum, double>(
        name, arguments, double_type, [is_mean = name == "exact_avg"](const LazyExactSum& state) {
          return only_if(state.count > 0,
                         state.sum().divided_by(is_mean ? std::max<Word>(state.count, 1) : 1));
        });
  }
  if (const auto found = of_one_column.find(name); found != of_one_column.end() && count == 1)
    return folding<Moments, double>(name, arguments, double_type, found->second);
  if (const auto found = of_two_columns.find(name); found != of_two_columns.end() && count == 2)
    return folding<Moments, double, double>(name, arguments, double_type, found->second);
  return std::nullopt;
}
}  // namespace whorl::sql
