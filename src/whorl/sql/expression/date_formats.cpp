// Dates from and to text, by templates such as DD/MM/YYYY HH24:MI.
#include <fmt/format.h>

#include "whorl/core/error.hpp"
#include "whorl/core/words.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/expression/kernels.hpp"
#include "whorl/sql/values/calendar.hpp"

namespace whorl::sql {
namespace {
using View = std::string_view;
constexpr std::array<View, 6> patterns{"yyyy", "mm", "dd", "hh24", "mi", "ss"};
constexpr Word second = 1'000'000;

/// Calls part(index, digits) for each pattern, and mark(letter) for what stands between them.
template <class Part, class Mark>
void walk(View given, const Part& part, const Mark& mark) {
  const std::string lower = ascii_lower(given);
  for (View rest = lower; !rest.empty();) {
    const auto* const found =
        std::ranges::find_if(patterns, [&](View pattern) { return rest.starts_with(pattern); });
    if (found == patterns.end() &&
        (std::isalpha(static_cast<unsigned char>(rest[0])) != 0 || rest[0] == '"'))
      throw InputError(
          "a template with anything but YYYY, MM, DD, HH24, MI and SS is not supported");
    found == patterns.end() ? mark(rest[0])
                            : part(found - patterns.begin(), found == patterns.begin() ? 4U : 2U);
    rest.remove_prefix(found == patterns.end() ? 1 : found->size());
  }
}

[[noreturn]] void fail_on(View text) {
  throw InputError(
      fmt::format(R"(invalid input syntax for type timestamp: "{}")", text.substr(0, 100)));
}

Word parsed(View text, View form) {
  std::array<Word, 6> parts{1, 1, 1, 0, 0, 0};
  View rest = trimmed(text);
  const auto has_digit = [&] { return !rest.empty() && '0' <= rest[0] && rest[0] <= '9'; };
  walk(
      form,
      [&](std::size_t index, std::size_t digits) {
        if (!has_digit()) fail_on(text);
        for (parts[index] = 0; digits-- > 0 && has_digit(); rest.remove_prefix(1))
          parts[index] = 10 * parts[index] + (rest[0] - '0');
      },
      [&](char) { rest.remove_prefix(rest.empty() || has_digit() ? 0 : 1); });
  const auto days = days_of({parts[0], parts[1], parts[2]});
  if (!days || has_digit() || parts[3] > 23 || parts[4] > 59 || parts[5] > 59) fail_on(text);
  return *days * microseconds_per_day + ((parts[3] * 60 + parts[4]) * 60 + parts[5]) * second;
}

std::string spelled(Word time, View form) {
  const Word days = floor_divide(time, microseconds_per_day);
  const Word seconds = (time - days * microseconds_per_day) / second;
  const auto [year, month, day] = civil_of(days);
  const std::array parts{year, month, day, seconds / 3600, seconds / 60 % 60, seconds % 60};
  std::string text;
  walk(
      form,
      [&](std::size_t index, std::size_t digits) {
        text += fmt::format("{:0{}}", parts[index], digits);
      },
      [&](char mark) { text += mark; });
  return text;
}
}  // namespace

Expr date_format_function(const std::string& name, Exprs arguments) {
  if (name == "date" && arguments.size() == 1) return cast(arguments[0], Kind::date);
  if (name == "to_char")
    return call_with(name, Kind::text, std::move(arguments), {Kind::timestamp, Kind::text},
                     cellwise<Text, Word, Text>(&spelled));
  if (name == "in_utc") {
    return call_with(name, Kind::timestamp, std::move(arguments), {Kind::text},
                     cellwise<Word, Text>([](View text) {
                       if (const auto time = parse_timestamp(text, true)) return *time;
                       fail_on(text);
                     }));
  }
  if (name != "to_date" && name != "to_timestamp") return nullptr;
  const Expr time = call_with("to_timestamp", Kind::timestamp, std::move(arguments),
                              {Kind::text, Kind::text}, cellwise<Word, Text, Text>(&parsed));
  return time && name == "to_date" ? cast(time, Kind::date) : time;
}
}  // namespace whorl::sql
