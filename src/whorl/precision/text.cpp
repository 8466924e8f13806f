#include "whorl/precision/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "whorl/core/error.hpp"
#include "whorl/precision/mpfr_number.hpp"

namespace whorl::precision {
namespace {
constexpr double digits_per_bit = 0.30102999566398120;

/// The value is 0.digits times the base to this power.
struct Digits {
  Digits(mpfr_srcptr value, int base, std::size_t count) : text(count + 8, '\0') {
    mpfr_get_str(text.data(), &power, base, count, value, MPFR_RNDN);
    text.resize(text.find_last_not_of(std::string_view("0\0", 2)) + 1);
    if (text.front() == '-') text.erase(0, 1), sign = "-";
  }

  std::string_view sign;
  std::string text;
  mpfr_exp_t power = 0;
};

std::string decimal(mpfr_srcptr value, std::size_t count) {
  const auto [sign, text, power] = Digits(value, 10, count);
  const auto length = std::ssize(text);
  if (power < -3 || power > std::max<std::ptrdiff_t>(length, 21)) {
    return fmt::format("{}{}{}{}e{:+03}", sign, text[0], length > 1 ? "." : "", text.substr(1),
                       power - 1);
  }
  if (power <= 0) return fmt::format("{}0.{:0>{}}", sign, text, length - power);
  if (power >= length) return fmt::format("{}{:0<{}}.0", sign, text, power);
  return fmt::format("{}{}.{}", sign, text.substr(0, power), text.substr(power));
}

std::string irregular(mpfr_srcptr value, std::string_view zero) {
  if (mpfr_nan_p(value)) return "nan";
  return fmt::format("{}{}", mpfr_signbit(value) ? "-" : "", mpfr_inf_p(value) ? "inf" : zero);
}

/// Text of this many digits survives the way to a number and back, so a number that was read from
/// short text prints as it. Terms may lie far apart, and where the last is zero, all digits count.
std::size_t first_guess(mpfr_srcptr value, ConstView numbers, std::size_t item) {
  const auto digits_in = [](std::int64_t bits) {
    return static_cast<std::int64_t>(std::floor(static_cast<double>(bits) * digits_per_bit));
  };
  const auto [bits, terms] = numbers.format;
  if (terms == 0) return std::max<std::int64_t>(digits_in(bits - 1), 1);
  const double last = numbers.term(item, terms - 1);
  const std::int64_t top = mpfr_get_exp(value);
  const int lowest_place = last == 0 ? -1074 : std::max(std::ilogb(last) - 52, -1074);
  const std::int64_t all =
      digits_in(top) + 1 + std::max<std::int64_t>(mpfr_min_prec(value) - top, 0);
  return std::max<std::int64_t>(std::min(digits_in(top - lowest_place - 1), all), 1);
}

[[noreturn]] void refuse(std::string_view text) {
  constexpr std::size_t longest = 60;
  throw InputError(fmt::format(
      "'{}{}' is not a number{}", text.substr(0, longest), text.size() > longest ? "..." : "",
      text.find(',') == std::string::npos ? "" : ": a comma could mean decimals or thousands"));
}
}  // namespace

std::string to_string(ConstView numbers, std::size_t item, std::size_t digits) {
  detail::Mpfr value(numbers.format);
  value.load(numbers, item);
  if (!mpfr_regular_p(value.get())) return irregular(value.get(), "0.0");
  if (digits > 0) return decimal(value.get(), digits);

  std::vector<std::uint64_t> words(numbers.format.words());
  const View again{numbers.format, 1, words.data(), 0, 1};
  detail::Mpfr found(numbers.format);
  const std::size_t first = first_guess(value.get(), numbers, item);
  for (std::size_t more = 0;; more += 1 + more / 4 * more) {
    std::string text = decimal(value.get(), first + more);
    parse(text, again, 0);
    found.load(again, 0);
    // With 1,400 more, terms are written out in full.
    if (mpfr_equal_p(found.get(), value.get()) != 0 || more > 1400) return text;
  }
}

std::string to_hexadecimal(ConstView numbers, std::size_t item) {
  detail::Mpfr value(numbers.format);
  value.load(numbers, item);
  if (!mpfr_regular_p(value.get())) return irregular(value.get(), "0x0p0");
  const auto [sign, text, power] = Digits(value.get(), 16, mpfr_min_prec(value.get()) / 4 + 2);
  return fmt::format("{}0x{}p{}", sign, text, 4 * (power - std::ssize(text)));
}

void parse(std::string_view text, View numbers, std::size_t item) {
  constexpr std::string_view blanks = " \t\r\n";
  std::string plain(text.substr(0, text.find_last_not_of(blanks) + 1));
  plain.erase(0, plain.find_first_not_of(blanks));
  constexpr std::string_view minus = "\u2212";
  for (int sign = 0; sign < 2 && plain.find(minus) != std::string::npos; ++sign)
    plain.replace(plain.find(minus), minus.size(), 1, '-');
  // MPFR has meanings of its own for these.
  if (plain.empty() || plain.find_first_of(",@(") != std::string::npos) refuse(text);
  const bool is_hexadecimal = plain.find_first_of("xX") != std::string::npos;
  if (const std::size_t at = plain.find_first_of("dD"); !is_hexadecimal && at != std::string::npos)
    plain[at] = 'e';

  detail::Mpfr number(numbers.format);
  const bool has_terms = numbers.format.terms > 0;
  char* end = nullptr;
  const int error = mpfr_strtofr(number.get(), plain.c_str(), &end, is_hexadecimal ? 16 : 10,
                                 has_terms ? MPFR_RNDZ : MPFR_RNDN);
  if (end != plain.data() + plain.size()) refuse(text);
  // An odd last bit stands for all that was cut off, so that each term is rounded only once.
  if (has_terms && error != 0 && mpfr_regular_p(number.get()))
    *static_cast<mp_limb_t*>(mpfr_custom_get_significand(number.get())) |= 1;
  number.store(numbers, item);
}
}  // namespace whorl::precision
