#include "gpu/on_gpu.hpp"
#include "whorl/precision/many_digits.hpp"
#include "whorl/precision/multi_term.hpp"
#include "whorl/precision/text.hpp"
#include "whorl/primitives/primitives.cuh"

namespace whorl::test {
namespace {
template <class T>
struct NearOne {
  WHORL_PORTABLE T operator()(int whole) const {
    const T exact = 1 + ldexp(T(whole), -80);
    return whole % 2 == 0 ? exact : sqrt(T(9)) * exact / 3;
  }
};

template <class T>
void check_primitives(Gpu& gpu) {
  constexpr int count = 5003;
  std::vector<int> wholes(count);
  for (int at = 0; at < count; ++at) wholes[at] = at * 7919 % count;
  const GpuBuffer<T> x(gpu, count);
  primitives::map(gpu, to_gpu(gpu, wholes), x, NearOne<T>{});
  const T total = count + ldexp(T(count * (count - 1) / 2), -80);
  EXPECT_EQ(primitives::reduce(gpu, x), total);
  EXPECT_EQ(primitives::dot(gpu, x, to_gpu(gpu, std::vector<T>(count, 2))), 2 * total);
  primitives::sort(gpu, x);
  EXPECT_EQ(primitives::inclusive_scan(gpu, x, x), total);
  EXPECT_EQ(to_host(gpu, x)[2], 3 + ldexp(T(3), -80));
}

TEST_F(OnGpu, ThePrimitivesTakeExtendedNumbers) {
  const Context context = open();
  check_primitives<precision::DoubleDouble>(*context.gpu());
  check_primitives<precision::ManyDigits<128>>(*context.gpu());
}
}  // namespace
}  // namespace whorl::test
