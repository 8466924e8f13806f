#pragma once
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "whorl/io/table_reader.hpp"

namespace whorl::io {
inline constexpr std::size_t max_columns = std::size_t{1} << 20;

/// What one reading of a table asks for.
struct Request {
  ReadOptions options;
  /// The command's options are about another file, which had these columns besides its features.
  bool is_companion = false;
  std::vector<std::string> expected_extras;
  /// What each of the columns is, if there must be just these. ReadOptions::columns names them;
  /// otherwise they are those with their usual names, and the first of the rest.
  struct Role {
    std::string noun;
    bool is_text = false;
    bool may_be_empty = false;
    std::vector<std::string> usual_names;
    bool is_optional = false;  ///< Only the last may be.
  };
  std::vector<Role> roles;
  bool may_be_empty = false;
  bool is_repeat = false;  ///< The notes have been heard.
  std::function<void(const std::string&)> note = [](const std::string&) {};

  /// The end of a message that names options. They don't apply to a companion file.
  [[nodiscard]] std::string advice(std::string_view text) const {
    return is_companion ? "" : "; " + std::string(text);
  }
  [[nodiscard]] std::string advice_on_text() const {
    return advice(options.advice_on_text.empty()
                      ? "--columns picks the numeric columns, and --id keeps one column as text"
                      : options.advice_on_text);
  }
  [[nodiscard]] std::string advice_on_infinity() const {
    return options.advice_on_text.empty() ? advice("--columns picks columns") : "";
  }
};
}  // namespace whorl::io
