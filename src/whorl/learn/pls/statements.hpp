#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// The grammar of a spec.
namespace whorl::pls {
struct Name {
  std::string text;
  std::size_t line = 0;
};

/// A name, or the factors of X:M.
using Term = std::vector<Name>;

struct Statement {
  enum class Operator : std::uint8_t { mode_a, mode_b, path };
  Name lhs;
  Operator op = Operator::path;
  std::vector<Term> terms;
};

/// Throws the InputError of refuse_line.
[[nodiscard]] std::vector<Statement> parse_statements(std::string_view text);

[[noreturn]] void refuse_line(std::size_t line, std::string_view cause);
}  // namespace whorl::pls
