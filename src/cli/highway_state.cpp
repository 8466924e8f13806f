// Highway's shared library times the CPU's clock as it loads, which takes a fifth of the program's
// start. Its headers need only these two functions of it, so with them here the linker leaves it
// out.
#include <hwy/targets.h>

namespace hwy {
ChosenTarget& GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}

std::int64_t SupportedTargets() {
  std::int64_t targets = HWY_STATIC_TARGET;
#if HWY_ARCH_X86
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("aes") &&
      __builtin_cpu_supports("pclmul")) {
    targets |= HWY_AVX2;
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))
      targets |= HWY_AVX3;
  }
#endif
  return targets;
}
}  // namespace hwy
