#include "precision/scalars.hpp"

#include <array>

namespace whorl::test {
namespace {
using namespace precision;

template <int count>
void apply_to_values(Operation operation, ConstView x, ConstView y, View result) {
  const auto value_at = [](ConstView numbers, std::size_t item) {
    std::array<double, count> terms{};
    for (int at = 0; at < count; ++at) terms[at] = numbers.term(item, at);
    return std::bit_cast<MultiTerm<count>>(terms);
  };
  for (std::size_t item = 0; item < x.size; ++item) {
    precision::detail::with_constant(operation, [&]<class Constant>(Constant) {
      const auto value =
          MultiTerm<count>::template apply<Constant::value>(value_at(x, item), value_at(y, item));
      for (int at = 0; at < count; ++at) result.set_term(item, at, value.term(at));
    });
  }
}
}  // namespace

void apply_with_contraction(Operation operation, ConstView x, ConstView y, View result) {
  (x.format.terms == 2 ? apply_to_values<2> : apply_to_values<4>)(operation, x, y, result);
}

DoubleDouble sum_with_product(double term, double one, double other) {
  return DoubleDouble(term) + one * other;
}
}  // namespace whorl::test
