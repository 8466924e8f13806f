#include <fmt/format.h>

#include "whorl/sql/expression/folding.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/values/spelling.hpp"

namespace whorl::sql {
namespace {
/// Keeps the rounding errors apart, so the sum is nearly always the nearest double.
struct FloatTotal {
  void add(double value) {
    const auto sum = precision::detail::two_sum<precision::detail::Lane>(total, value);
    total = sum[0].value;
    error += sum[1].value;
    has_infinity |= std::isinf(value);
    ++count;
  }
  void merge(const FloatTotal& other) {
    const bool had_infinity = has_infinity;
    add(other.total);
    error += other.error;
    has_infinity = had_infinity || other.has_infinity;
    count += other.count - 1;
  }
  [[nodiscard]] double value() const {
    if (std::isinf(total) && !has_infinity) fail_on_range(Kind::double_precision);
    return std::isfinite(error) ? total + error : total;
  }
  double total = 0;
  double error = 0;
  Word count = 0;
  bool has_infinity = false;
};

template <class Cell, Partial keep>
struct Extreme {
  void add(const Cell& value) {
    const bool is_better = keep == Partial::least
                               ? is_less(value, best)
                               : keep == Partial::greatest && is_less(best, value);
    if (!is_set || is_better) best = value;
    is_set = true;
  }
  void merge(const Extreme& other) {
    if (other.is_set) add(other.best);
  }
  Cell best{};
  bool is_set = false;
};

/// Text, or nothing, with a mark that string_agg needs.
struct HeldText {
  void write(ByteWriter& writer) const {
    writer.write(start);
    writer.write(text);
  }
  template <class State>
  static State read_as(ByteReader& reader) {
    State state;
    state.start = reader.read<Word>();
    state.text = reader.read<std::string>();
    return state;
  }
  [[nodiscard]] std::optional<std::string_view> value() const {
    return only_if(start >= 0, std::string_view(text).substr(std::max<Word>(start, 0)));
  }
  Word start = -1;
  std::string text;
};

template <Partial keep>
struct Extreme<Text, keep> : HeldText {
  static Extreme read(ByteReader& reader) { return read_as<Extreme>(reader); }
  void add(std::string_view value) {
    if (start < 0 ||
        (keep == Partial::least ? value < text : keep == Partial::greatest && value > text))
      text = value;
    start = 0;
  }
  void merge(const Extreme& other) {
    if (other.start == 0) add(other.text);
  }
};

/// It has the first separator too, in case something comes before.
struct Joined : HeldText {
  static Joined read(ByteReader& reader) { return read_as<Joined>(reader); }
  void add(std::string_view value, std::string_view separator) {
    if (start < 0) start = std::ssize(separator);
    text.append(separator).append(value);
  }
  void merge(const Joined& other) {
    if (start < 0) start = other.start;
    text += other.text;
  }
};

template <Partial keep>
AggregateCall extreme(const std::string& name, const Expr& value) {
  AggregateCall call = with_cell(value->type, [&]<class Cell>(Cell) {
    using State = Extreme<Cell, keep>;
    return folding<State, Cell>(name, {value}, value->type, [](const State& state) {
      if constexpr (std::is_same_v<Cell, Text>) {
        return state.value();
      } else {
        return only_if(state.is_set, state.best);
      }
    });
  });
  call.partial = keep;
  return call;
}

template <class Cell>
AggregateCall exact_total(const std::string& name, const Expr& value) {
  const Type type = value->type;
  if (name == "avg") {
    return folding<WholeTotal, Cell>(
        name, {value}, inexact_numeric, [type](const WholeTotal& state) {
          return only_if(state.count > 0, decimal_to_double(state.total, type.scale) /
                                              static_cast<double>(state.count));
        });
  }
  if (type.kind < Kind::bigint) {
    return folding<WholeTotal, Cell>(name, {value}, Kind::bigint, [](const WholeTotal& state) {
      return only_if(state.count > 0, checked_whole(state.total, Kind::bigint));
    });
  }
  return folding<WholeTotal, Cell>(
      name, {value}, {Kind::decimal, Type::most_digits, type.scale}, [](const WholeTotal& state) {
        return only_if(state.count > 0, checked_decimal(state.total, Type::most_digits));
      });
}

/// The exact sum, a double at a time.
QuadDouble rounded(ExactSum sum) {
  QuadDouble total = sum.value();
  if (!isfinite(total)) return total;
  for (int count = 0; count < 4; ++count) {
    sum += -sum.value();
    total += sum.value();
  }
  return total;
}

template <class Cell>
AggregateCall extended_total(const std::string& name, const Expr& value) {
  return folding<LazyExactSum, Cell>(
      name, {value}, value->type, [is_mean = name == "avg"](const LazyExactSum& state) {
        return only_if(state.count > 0, Cell(rounded(state.sum()) / (is_mean ? state.count : 1)));
      });
}

std::optional<AggregateCall> total(const std::string& name, const Expr& value) {
  const Type type = value->type;
  if (type.is_exact())
    return type.is_word() ? exact_total<Word>(name, value) : exact_total<Wide>(name, value);
  if (type.kind == Kind::double_double) return extended_total<DoubleDouble>(name, value);
  if (type.kind == Kind::quad_double) return extended_total<QuadDouble>(name, value);
  if (!type.is_float()) return std::nullopt;
  return folding<FloatTotal, double>(
      name, {value}, Kind::double_precision, [is_mean = name == "avg"](const FloatTotal& state) {
        return only_if(state.count > 0,
                       state.value() / (is_mean ? static_cast<double>(state.count) : 1));
      });
}

std::optional<AggregateCall> find_aggregate(const std::string& name, const Exprs& arguments) {
  if (name == "count" && arguments.size() <= 1)
    return folding<Count>(name, arguments, Kind::bigint,
                          [](const Count& state) { return std::optional(state.count); });
  if (name == "string_agg" && arguments.size() == 2 && arguments[0]->type.is_text() &&
      arguments[1]->type.is_text()) {
    const Exprs both{resolved(arguments[0]), coalesce({arguments[1], text_constant("")})};
    return folding<Joined, Text, Text>(name, both, Kind::text, std::mem_fn(&Joined::value));
  }
  if (arguments.size() == 1) {
    const Expr value = resolved(arguments[0]);
    const bool is_flag = value->type.kind == Kind::boolean;
    if (name == "sum" || name == "avg")
      return total(name, arguments[0]->type.kind == Kind::unknown
                             ? cast(arguments[0], Kind::double_precision)
                             : value);
    if (name == "any_value") return extreme<Partial::first>(name, value);
    if (name == "min" || (is_flag && (name == "bool_and" || name == "every")))
      return extreme<Partial::least>(name, value);
    if (name == "max" || (is_flag && name == "bool_or"))
      return extreme<Partial::greatest>(name, value);
  }
  return statistic(name, arguments);
}
}  // namespace

bool is_aggregate(const std::string& name) {
  constexpr std::string_view names =
      " count sum avg min max any_value bool_and bool_or every string_agg exact_sum exact_avg "
      "variance"
      " var_samp var_pop stddev stddev_samp stddev_pop covar_samp covar_pop corr regr_slope"
      " regr_intercept regr_r2 percentile_cont percentile_disc median ";
  return names.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

AggregateCall aggregate_call(const std::string& name, const Exprs& arguments) {
  if (auto found = find_aggregate(name, arguments)) return *found;
  throw InputError(fmt::format("function {} does not exist", signature_of(name, arguments)));
}
}  // namespace whorl::sql
