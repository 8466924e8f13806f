#pragma once
#include "whorl/sql/expression/expression.hpp"

namespace whorl::io {
/// A sql::Library of Arrow's compute kernels, under their own names.
[[nodiscard]] sql::Expr arrow_function(const std::string& name, const sql::Exprs& arguments);
}  // namespace whorl::io
