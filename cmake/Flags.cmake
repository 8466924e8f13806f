# Exact sums and error bounds need every operation rounded as it is written.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow
                    -Wno-missing-field-initializers)

# Highway compiles each kernel for the baseline, AVX2 and AVX-512, or for NEON alone. Below SSSE3
# it would have no vectors.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-mssse3)
  add_compile_definitions("HWY_DISABLED_TARGETS=(~(HWY_SSSE3|HWY_AVX2|HWY_AVX3))")
else()
  add_compile_definitions(HWY_COMPILE_ONLY_STATIC)
endif()
