#include <cstdint>
#include <cstdlib>

#include "whorl/core/error.hpp"
#include "whorl/precision/many_digits.hpp"
#include "whorl/precision/multi_term.hpp"
#include "whorl/precision/text.hpp"

namespace {
template <class T>
void check_round_trip(std::string_view text) {
  const auto value = whorl::precision::parse<T>(text);
  if (!isnan(value) && whorl::precision::parse<T>(to_string(value)) != value) std::abort();
}
}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  try {
    check_round_trip<whorl::precision::DoubleDouble>(text);
    check_round_trip<whorl::precision::QuadDouble>(text);
    check_round_trip<whorl::precision::ManyDigits<70>>(text);
  } catch (const whorl::InputError&) {
    return 0;
  }
  return 0;
}
