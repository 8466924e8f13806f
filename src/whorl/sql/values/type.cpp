#include "whorl/sql/values/type.hpp"

#include <fmt/format.h>

#include <array>

namespace whorl::sql {
int Type::whole_digits() const {
  if (kind == Kind::decimal) return precision - scale;
  return kind == Kind::smallint ? 5 : kind == Kind::integer ? 10 : 19;
}

std::size_t Type::width() const {
  if (is_word() || is_float()) return 8;
  if (kind == Kind::opaque) return precision;
  return kind == Kind::boolean ? 1 : kind == Kind::quad_double ? 32 : 16;
}

std::string Type::name() const {
  constexpr std::array names{"unknown",       "boolean",     "smallint", "integer",
                             "bigint",        "numeric",     "real",     "double precision",
                             "double_double", "quad_double", "date",     "timestamp",
                             "interval",      "text",        "internal"};
  if (kind == Kind::decimal) return fmt::format("numeric({},{})", precision, scale);
  return names.at(static_cast<std::size_t>(kind));
}
}  // namespace whorl::sql
