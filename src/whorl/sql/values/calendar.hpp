#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "whorl/sql/values/vector.hpp"

/// The Gregorian calendar, for the years 1 to 9999 and with no time zones.
namespace whorl::sql {
constexpr Word floor_divide(Word value, Word unit) {
  return value / unit - (value % unit < 0 ? 1 : 0);
}

struct Civil {
  Word year;
  Word month;
  Word day;
};

/// These throw InputError outside the calendar.
[[nodiscard]] Word checked_days(Wide days);
[[nodiscard]] Word checked_timestamp(Wide microseconds);
[[nodiscard]] Civil civil_of(Word days);
/// Nothing if there is no such day.
[[nodiscard]] std::optional<Word> days_of(Civil date);

/// A day past the end of the new month becomes its last.
[[nodiscard]] Word add_interval(Word timestamp, const Interval& interval);
/// Fractions of months and days pass to the smaller units.
[[nodiscard]] Interval make_interval(double months, double days, double microseconds);

/// Year first, with - or /, or day first with dots.
[[nodiscard]] std::optional<Word> parse_date(std::string_view text);
/// A date, and perhaps a time. An offset from UTC is ignored, unless it is to be moved there.
[[nodiscard]] std::optional<Word> parse_timestamp(std::string_view text, bool moves_to_utc = false);
/// Such as "1 year 2.5 days 03:00".
[[nodiscard]] std::optional<Interval> parse_interval(std::string_view text);

void append_date(std::string& text, Word days);
void append_timestamp(std::string& text, Word microseconds);
void append_interval(std::string& text, const Interval& interval);
}  // namespace whorl::sql
