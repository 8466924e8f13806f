#pragma once
#include <cstdint>
#include <string_view>

namespace whorl {
/// The instruction sets that kernels are compiled for, narrowest first. The baseline is SSSE3 on
/// x86-64 and NEON on Arm; avx512_vnni is AVX-512 with its integer dot-product instruction.
enum class Simd : std::uint8_t { baseline, avx2, avx512, avx512_vnni };

[[nodiscard]] std::string_view name(Simd simd);

/// The widest set that this machine has, at most the one that WHORL_SIMD names.
/// Throws UsageError if that variable holds no such name.
[[nodiscard]] Simd widest_simd();

/// The set that kernels run on now.
[[nodiscard]] Simd active_simd();

/// Makes all kernels of this process use `simd`, which must be no wider than widest_simd().
/// No kernel may be running.
void use_simd(Simd simd);
}  // namespace whorl
