#include "whorl/sql/values/calendar.hpp"

#include <fmt/format.h>

#include <charconv>
#include <chrono>
#include <cmath>

#include "whorl/core/error.hpp"
#include "whorl/core/words.hpp"
#include "whorl/sql/values/cells.hpp"

namespace whorl::sql {
namespace {
namespace chrono = std::chrono;
constexpr Word first_day = -719'162;
constexpr Word last_day = 2'932'896;
constexpr Word second = 1'000'000;

/// Takes things from the start of some text.
struct Reader {
  bool take(char letter) {
    if (!rest.starts_with(letter)) return false;
    rest.remove_prefix(1);
    return true;
  }
  void skip_blanks() {
    while (take(' ')) {
    }
  }
  [[nodiscard]] std::size_t digits() const {
    std::size_t count = 0;
    while (count < rest.size() && rest[count] >= '0' && rest[count] <= '9') ++count;
    return count;
  }
  /// -1 unless there are from `least` to `most` digits. Further ones stay.
  Word number(std::size_t least, std::size_t most) {
    const std::size_t count = std::min(digits(), most);
    Word value = 0;
    for (const char digit : rest.substr(0, count)) value = 10 * value + (digit - '0');
    rest.remove_prefix(count);
    return count < least ? -1 : value;
  }

  std::optional<Word> date() {
    if (digits() == 8) return days_of({number(4, 4), number(2, 2), number(2, 2)});
    const bool starts_with_year = digits() == 4;
    const Word first = number(1, 4);
    const char mark = starts_with_year && !rest.empty() ? rest[0] : '.';
    if ((mark != '-' && mark != '/' && mark != '.') || !take(mark)) return std::nullopt;
    const Word month = number(1, 2);
    if (!take(mark)) return std::nullopt;
    if (starts_with_year) return days_of({first, month, number(1, 2)});
    return days_of({number(4, 4), month, first});
  }

  std::optional<Word> time(std::size_t hour_digits) {
    const Word hours = number(1, hour_digits);
    const Word minutes = take(':') ? number(2, 2) : -1;
    const Word seconds = take(':') ? number(2, 2) : 0;
    if (hours < 0 || minutes < 0 || minutes > 59 || seconds < 0 || seconds > 60)
      return std::nullopt;
    Word tenths = 0;
    if (take('.')) {
      const std::size_t count = std::min<std::size_t>(digits(), 7);
      tenths = number(0, count) * static_cast<Word>(powers_of_ten[7 - count]);
      rest.remove_prefix(digits());
    }
    return ((hours * 60 + minutes) * 60 + seconds) * second + (tenths + 5) / 10;
  }

  std::string_view rest;
};

void append_time(std::string& text, std::uint64_t microseconds) {
  const std::uint64_t seconds = microseconds / second;
  fmt::format_to(std::back_inserter(text), "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60,
                 seconds % 60);
  if (microseconds % second == 0) return;
  fmt::format_to(std::back_inserter(text), ".{:06}", microseconds % second);
  text.erase(text.find_last_not_of('0') + 1);
}

/// Which of months, days and microseconds it counts, and how many.
std::optional<std::pair<int, double>> meaning_of_unit(std::string unit) {
  struct Unit {
    std::string_view names;
    int field;
    double size;
  };
  constexpr std::array<Unit, 12> units{{{" century centurie ", 0, 1200},
                                        {" decade ", 0, 120},
                                        {" year yr y ", 0, 12},
                                        {" quarter ", 0, 3},
                                        {" month mon ", 0, 1},
                                        {" week w ", 1, 7},
                                        {" day d ", 1, 1},
                                        {" hour hr h ", 2, 3.6e9},
                                        {" minute min m ", 2, 6e7},
                                        {" second sec s ", 2, 1e6},
                                        {" millisecond msec ms ", 2, 1e3},
                                        {" microsecond usec us ", 2, 1}}};
  if (unit.size() > 2 && unit.ends_with('s')) unit.pop_back();
  for (const auto& [names, field, size] : units) {
    if (names.find(fmt::format(" {} ", unit)) != std::string_view::npos) return {{field, size}};
  }
  return std::nullopt;
}
}  // namespace

Word checked_days(Wide days) {
  if (days < first_day || days > last_day) throw InputError("date out of range");
  return static_cast<Word>(days);
}

Word checked_timestamp(Wide microseconds) {
  if (microseconds < Wide{first_day} * microseconds_per_day ||
      microseconds >= Wide{last_day + 1} * microseconds_per_day)
    throw InputError("timestamp out of range");
  return static_cast<Word>(microseconds);
}

Civil civil_of(Word days) {
  const chrono::year_month_day date{chrono::sys_days(chrono::days(checked_days(days)))};
  return {static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
          static_cast<unsigned>(date.day())};
}

std::optional<Word> days_of(Civil date) {
  const auto [year, month, day] = date;
  if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31)
    return std::nullopt;
  const auto named =
      chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (!named.ok()) return std::nullopt;
  return chrono::sys_days(named).time_since_epoch().count();
}

Word add_interval(Word timestamp, const Interval& interval) {
  Word shift = interval.days;
  if (interval.months != 0) {
    const Word days = floor_divide(timestamp, microseconds_per_day);
    Civil date = civil_of(days);
    const Word months = date.year * 12 + date.month - 1 + interval.months;
    date = {months / 12, months % 12 + 1, date.day};
    while (date.day > 28 && !days_of(date)) --date.day;
    shift += checked_days(days_of(date).value_or(last_day + 1)) - days;
  }
  return checked_timestamp(timestamp + Wide{shift} * microseconds_per_day + interval.microseconds);
}

Interval make_interval(double months, double days, double microseconds) {
  days += std::round((months - std::trunc(months)) * 30e6) / 1e6;
  microseconds += (days - std::trunc(days)) * microseconds_per_day;
  if (!(std::abs(months) < 0x1p31 && std::abs(days) < 0x1p31 && std::abs(microseconds) < 9e18))
    throw InputError("interval out of range");
  return {static_cast<std::int32_t>(months), static_cast<std::int32_t>(days),
          std::llrint(microseconds)};
}

std::optional<Word> parse_date(std::string_view text) {
  Reader reader{trimmed(text)};
  const auto days = reader.date();
  return reader.rest.empty() ? days : std::nullopt;
}

std::optional<Word> parse_timestamp(std::string_view text, bool moves_to_utc) {
  Reader reader{trimmed(text)};
  const auto days = reader.date();
  if (!days) return std::nullopt;
  if (reader.rest.empty()) return *days * microseconds_per_day;
  auto time = reader.take('T') || reader.take(' ') ? reader.time(2) : std::nullopt;
  if (!time || *time > microseconds_per_day) return std::nullopt;
  reader.skip_blanks();
  if (const bool is_west = reader.take('-'); is_west || reader.take('+')) {
    const Word hours = reader.number(1, 2);
    reader.take(':');
    if (hours < 0) return std::nullopt;
    const Word offset = (is_west ? 60 : -60) * second * (60 * hours + reader.number(0, 2));
    if (moves_to_utc) *time += offset;
  } else if (reader.rest == "Z" || reader.rest == "UTC") {
    reader.rest = "";
  }
  if (!reader.rest.empty()) return std::nullopt;
  return *days * microseconds_per_day + *time;
}

std::optional<Interval> parse_interval(std::string_view text) {
  const std::string lower = ascii_lower(trimmed(text));
  Reader reader{lower};
  std::array<double, 3> fields{};
  double direction = 1;
  if (lower.empty()) return std::nullopt;
  for (; !reader.rest.empty(); reader.skip_blanks()) {
    if (reader.rest == "ago" && reader.rest.size() < lower.size()) {
      direction = -1;
      break;
    }
    const double sign = reader.take('-') ? -1 : 1;
    if (sign > 0) reader.take('+');
    if (reader.rest.substr(reader.digits()).starts_with(':')) {
      const auto time = reader.time(9);
      if (!time) return std::nullopt;
      fields[2] += sign * static_cast<double>(*time);
      continue;
    }
    if (reader.digits() == 0 && !reader.rest.starts_with('.')) return std::nullopt;
    double count = 0;
    const auto [end, error] = std::from_chars(reader.rest.begin(), reader.rest.end(), count);
    if (error != std::errc{}) return std::nullopt;
    reader.rest.remove_prefix(end - reader.rest.begin());
    reader.skip_blanks();
    const auto word = reader.rest.substr(0, reader.rest.find_first_of(" 0123456789+-"));
    reader.rest.remove_prefix(word.size());
    const auto unit =
        meaning_of_unit(std::string(word.empty() && reader.rest.empty() ? "s" : word));
    if (!unit) return std::nullopt;
    const double amount = sign * count * unit->second;
    fields[unit->first] += unit->first == 0 && unit->second > 1 ? std::rint(amount) : amount;
  }
  return make_interval(direction * fields[0], direction * fields[1], direction * fields[2]);
}

void append_date(std::string& text, Word days) {
  const auto [year, month, day] = civil_of(days);
  const auto digit = [](Word value) { return static_cast<char>('0' + value % 10); };
  text += {digit(year / 1000),
           digit(year / 100),
           digit(year / 10),
           digit(year),
           '-',
           digit(month / 10),
           digit(month),
           '-',
           digit(day / 10),
           digit(day)};
}

void append_timestamp(std::string& text, Word microseconds) {
  const Word days = floor_divide(microseconds, microseconds_per_day);
  append_date(text, days);
  text += ' ';
  append_time(text, microseconds - days * microseconds_per_day);
}

void append_interval(std::string& text, const Interval& interval) {
  const std::size_t start = text.size();
  bool follows_minus = false;
  for (const auto& [count, unit] : {std::pair{interval.months / 12, "year"},
                                    {interval.months % 12, "mon"},
                                    {interval.days, "day"}}) {
    if (count == 0) continue;
    fmt::format_to(std::back_inserter(text), "{}{} {}{} ", follows_minus && count > 0 ? "+" : "",
                   count, unit, count == 1 ? "" : "s");
    follows_minus = count < 0;
  }
  if (interval.microseconds == 0 && text.size() > start) return text.pop_back();
  const auto bits = static_cast<std::uint64_t>(interval.microseconds);
  text += interval.microseconds < 0 ? "-" : follows_minus ? "+" : "";
  append_time(text, interval.microseconds < 0 ? 0 - bits : bits);
}
}  // namespace whorl::sql
