# Exact sums and error bounds need every operation rounded as it is written.
set(cpp_flags -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow
              -Wno-missing-field-initializers)
set(cuda_flags --fmad=false -Xcompiler=-ffp-contract=off --extended-lambda --expt-relaxed-constexpr
               --generate-line-info
               --diag-suppress=554)  # It overlooks the constraint on MatrixView's conversion.

# Highway compiles each kernel for the baseline, AVX2 and AVX-512, or for NEON alone. Below SSSE3
# it would have no vectors.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND cpp_flags -mssse3)
  set(highway_targets "HWY_DISABLED_TARGETS=(~(HWY_SSSE3|HWY_AVX2|HWY_AVX3))")
else()
  set(highway_targets HWY_COMPILE_ONLY_STATIC)
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cpp_flags}>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
add_compile_definitions("$<$<COMPILE_LANGUAGE:CXX>:${highway_targets}>")
