#pragma once
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "whorl/core/simd.hpp"

namespace whorl::test {
/// Calls `check` on each instruction set that this machine has. A new Context keeps to it.
template <class Check>
void on_every_simd(const Check& check) {
  const Simd widest = widest_simd();
  for (int level = 0; level <= static_cast<int>(widest); ++level) {
    const auto simd = static_cast<Simd>(level);
    SCOPED_TRACE(name(simd));
    setenv("WHORL_SIMD", std::string(name(simd)).c_str(), /*overwrite=*/1);
    use_simd(simd);
    check();
  }
}
}  // namespace whorl::test
