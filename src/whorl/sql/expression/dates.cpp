#include <fmt/format.h>

#include "whorl/core/error.hpp"
#include "whorl/core/words.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/expression/kernels.hpp"
#include "whorl/sql/values/calendar.hpp"

namespace whorl::sql {
namespace {
constexpr Word second = 1'000'000;
constexpr Word day = microseconds_per_day;

Word weekday_from_monday(Word days) { return days + 3 - 7 * floor_divide(days + 3, 7); }
Word first_of(Word year, Word month) {
  return checked_days(days_of({year, month, 1}).value_or(INT32_MIN));
}
Word day_of_year(Word days) { return days - first_of(civil_of(days).year, 1) + 1; }
/// It decides the ISO year and week.
Word thursday_of(Word days) { return days - weekday_from_monday(days) + 3; }

using OfDays = Word (*)(Word);
const std::map<std::string_view, OfDays> date_fields{
    {"year", [](Word days) { return civil_of(days).year; }},
    {"month", [](Word days) { return civil_of(days).month; }},
    {"day", [](Word days) { return civil_of(days).day; }},
    {"quarter", [](Word days) { return (civil_of(days).month + 2) / 3; }},
    {"decade", [](Word days) { return civil_of(days).year / 10; }},
    {"century", [](Word days) { return (civil_of(days).year + 99) / 100; }},
    {"doy", day_of_year},
    {"dow", [](Word days) { return (weekday_from_monday(days) + 1) % 7; }},
    {"isodow", [](Word days) { return weekday_from_monday(days) + 1; }},
    {"isoyear", [](Word days) { return civil_of(thursday_of(days)).year; }},
    {"week", [](Word days) { return (day_of_year(thursday_of(days)) + 6) / 7; }}};

const std::map<std::string_view, OfDays> date_starts{
    {"decade", [](Word days) { return first_of(civil_of(days).year / 10 * 10, 1); }},
    {"year", [](Word days) { return first_of(civil_of(days).year, 1); }},
    {"quarter",
     [](Word days) {
       return first_of(civil_of(days).year, (civil_of(days).month - 1) / 3 * 3 + 1);
     }},
    {"month", [](Word days) { return days + 1 - civil_of(days).day; }},
    {"week", [](Word days) { return days - weekday_from_monday(days); }}};

const std::map<std::string_view, Word> time_units{
    {"day", day},       {"hour", 3600 * second}, {"minute", 60 * second},
    {"second", second}, {"millisecond", 1000},   {"microsecond", 1}};

std::string unit_in(const Expr& argument) {
  const auto text = constant_text(argument);
  if (!text) throw InputError("a unit of time that is not constant text is not supported");
  std::string unit = ascii_lower(*text);
  if (unit == "centuries") return "century";
  if (unit.ends_with('s')) unit.pop_back();
  return unit;
}

[[noreturn]] void fail_on_unit(const std::string& unit, Type type) {
  throw InputError(fmt::format(R"(unit "{}" not supported for type {})", unit, type.name()));
}

Expr extract(const std::string& unit, const Expr& value) {
  const std::string name = fmt::format("extract[{}]", unit);
  const Type whole(Kind::decimal, 10);
  const bool is_interval = value->type.kind == Kind::interval;
  if (const auto field = date_fields.find(unit); field != date_fields.end() && !is_interval)
    return call(name, whole, {cast(value, Kind::date)}, cellwise<Word, Word>(field->second));
  if (unit == "epoch") {
    const Type type(Kind::decimal, 24, 6);
    if (!is_interval)
      return call(name, type, {cast(value, Kind::timestamp)},
                  cellwise<Wide, Word>(std::identity{}));
    return call(name, type, {value}, cellwise<Wide, Interval>([](const Interval& span) {
                  return length_of(span) + Wide{span.months / 12} * (day / 4) * 21;
                }));
  }
  using OfParts = Word (*)(const Interval&);
  static const std::map<std::string_view, OfParts> parts{
      {"year", [](const Interval& span) { return Word{span.months / 12}; }},
      {"month", [](const Interval& span) { return Word{span.months % 12}; }},
      {"day", [](const Interval& span) { return Word{span.days}; }},
      {"hour", [](const Interval& span) { return span.microseconds / second / 3600; }},
      {"minute", [](const Interval& span) { return span.microseconds / second / 60 % 60; }},
      {"second", [](const Interval& span) { return span.microseconds % (60 * second); }}};
  const auto part = parts.find(unit == "millisecond" || unit == "microsecond" ? "second" : unit);
  if (part == parts.end()) fail_on_unit(unit, value->type);
  const Type type(Kind::decimal, 10, unit == "second" ? 6 : unit == "millisecond" ? 3 : 0);
  if (is_interval) return call(name, type, {value}, cellwise<Word, Interval>(part->second));
  return call(name, type, {cast(value, Kind::timestamp)},
              cellwise<Word, Word>([of = part->second](Word time) {
                return of({0, 0, time - floor_divide(time, day) * day});
              }));
}

Expr truncate(const std::string& unit, const Expr& value) {
  const std::string name = fmt::format("date_trunc[{}]", unit);
  if (const auto start = date_starts.find(unit); start != date_starts.end()) {
    return call(name, Kind::timestamp, {cast(value, Kind::date)},
                cellwise<Word, Word>(
                    [of = start->second](Word days) { return of(checked_days(days)) * day; }));
  }
  const auto step = time_units.find(unit);
  if (step == time_units.end()) fail_on_unit(unit, value->type);
  return call(name, Kind::timestamp, {cast(value, Kind::timestamp)},
              cellwise<Word, Word>([size = step->second](Word time) {
                return floor_divide(checked_timestamp(time), size) * size;
              }));
}

Expr scaled_interval(const std::string& name, Exprs arguments) {
  return call_with(
      name, Kind::interval, std::move(arguments), {Kind::interval, Kind::double_precision},
      cellwise<Interval, Interval, double>([divides = name == "/"](const Interval& span,
                                                                   double factor) {
        if (divides && factor == 0) throw InputError("division by zero");
        const auto scaled = [=](double part) { return divides ? part / factor : part * factor; };
        return make_interval(scaled(span.months), scaled(span.days),
                             scaled(static_cast<double>(span.microseconds)));
      }));
}

Interval sum_of(const Interval& one, const Interval& other, Word sign) {
  Interval sum;
  if (__builtin_add_overflow(one.months, sign * other.months, &sum.months) ||
      __builtin_add_overflow(one.days, sign * other.days, &sum.days) ||
      __builtin_add_overflow(one.microseconds, Wide{sign} * other.microseconds, &sum.microseconds))
    throw InputError("interval out of range");
  return sum;
}

Expr shifted(const std::string& name, Exprs sides) {
  const Word sign = name == "+" ? 1 : -1;
  if (sign > 0 && sides[1]->type.is_moment()) std::swap(sides[0], sides[1]);
  const Type one = sides[0]->type;
  Type other = sides[1]->type;
  if (other.kind == Kind::unknown) other = sign < 0 ? one : Kind::interval;
  if (one.kind == Kind::interval) {
    return call_with(
        name, one, std::move(sides), {one, one},
        cellwise<Interval, Interval, Interval>(
            [sign](const Interval& a, const Interval& b) { return sum_of(a, b, sign); }));
  }
  if (other.kind == Kind::interval) {
    return call_with(name, Kind::timestamp, std::move(sides), {Kind::timestamp, other},
                     cellwise<Word, Word, Interval>([sign](Word time, const Interval& span) {
                       return add_interval(time, sum_of({}, span, sign));
                     }));
  }
  if (one.kind == Kind::date && other.is_whole()) {
    return call_with(name, one, std::move(sides), {one, Kind::bigint},
                     cellwise<Word, Word, Word>([sign](Wide days, Wide more) {
                       return checked_days(days + sign * more);
                     }));
  }
  if (sign > 0 || !other.is_moment()) return nullptr;
  if (common_type(one, other) == Kind::date)
    return call_with(name, Kind::integer, std::move(sides), {other, other},
                     cellwise<Word, Word, Word>(std::minus{}));
  return call_with(name, Kind::interval, std::move(sides), {Kind::timestamp, Kind::timestamp},
                   cellwise<Interval, Word, Word>([](Word later, Word earlier) {
                     const Word gap = checked_timestamp(later) - checked_timestamp(earlier);
                     return Interval{0, static_cast<std::int32_t>(gap / day), gap % day};
                   }));
}
}  // namespace

Expr date_function(const std::string& name, Exprs arguments) {
  if (name == "make_date") {
    return call_with(name, Kind::date, std::move(arguments),
                     {Kind::bigint, Kind::bigint, Kind::bigint},
                     cellwise<Word, Word, Word, Word>([](Word year, Word month, Word number) {
                       if (const auto days = days_of({year, month, number})) return *days;
                       throw InputError(fmt::format("date field value out of range: {}-{}-{}", year,
                                                    month, number));
                     }));
  }
  if (name == "to_timestamp") {
    return call_with(name, Kind::timestamp, std::move(arguments), {Kind::double_precision},
                     cellwise<Word, double>([](double seconds) {
                       return checked_timestamp(
                           std::abs(seconds) < 1e12 ? std::llrint(seconds * second) : INT64_MAX);
                     }));
  }
  const auto is_of_time = [](const Expr& one) {
    return one->type.is_moment() || one->type.kind == Kind::interval;
  };
  if (arguments.size() > 2 || std::ranges::none_of(arguments, is_of_time)) return nullptr;
  if (arguments.size() == 1) {
    if (name != "-" || arguments[0]->type.kind != Kind::interval) return nullptr;
    return shifted(name, {constant(Vector::of(Kind::interval, Interval{})), arguments[0]});
  }
  if (name == "+" || name == "-") return shifted(name, std::move(arguments));
  if (name == "*" && is_of_time(arguments[1])) std::swap(arguments[0], arguments[1]);
  if (name == "*" || name == "/") return scaled_interval(name, std::move(arguments));
  if (name == "extract") return extract(unit_in(arguments[0]), arguments[1]);
  if (name == "date_part")
    return cast(extract(unit_in(arguments[0]), arguments[1]), Kind::double_precision);
  if (name == "date_trunc" && arguments[1]->type.is_moment())
    return truncate(unit_in(arguments[0]), arguments[1]);
  return nullptr;
}
}  // namespace whorl::sql
