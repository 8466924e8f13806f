#include "whorl/report/html.hpp"

#include <cmath>

namespace whorl::report {
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      safe += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      safe += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return safe;
}

std::string shortened(std::string_view text, std::size_t most_characters) {
  constexpr std::size_t longest_character = 4;
  std::size_t characters = 0;
  for (std::size_t place = 0; place < text.size(); ++place) {
    if ((text[place] & 0xc0) != 0x80) ++characters;
    if (characters > most_characters || place > most_characters * longest_character) {
      return std::string(text.substr(0, place)) + "…";
    }
  }
  return std::string(text);
}

std::string rounded(double value, int digits) {
  const double size = std::abs(value);
  if (size >= std::pow(10, digits) - 0.5 && size < 1e9) {
    return fmt::format("{}{}", value < 0 ? "-" : "",
                       grouped(static_cast<std::size_t>(std::round(size))));
  }
  return fmt::format("{:.{}g}", value + 0.0, digits);
}
}  // namespace whorl::report
