whorl_test(io_test
  SOURCES fixture.cpp nucleotides_test.cpp output_file_test.cpp round_trip_test.cpp
          shares_test.cpp text_test.cpp
  LIBRARIES whorl::io
  RANKS 2 3)
target_compile_definitions(io_test PRIVATE WHORL_SAMPLES="${PROJECT_SOURCE_DIR}/tests/samples")

# The Python tests in this folder reach the library through this program.
add_executable(copy_table copy_table.cpp)
target_link_libraries(copy_table PRIVATE whorl::io fmt::fmt)

if(WHORL_FUZZ)
  foreach(name fuzz_corpus fuzz_graph fuzz_model fuzz_npy_header fuzz_nucleotides fuzz_number
               fuzz_pls_spec fuzz_query fuzz_reads fuzz_text_table fuzz_variants)
    add_executable(${name} ${name}.cpp)
    target_link_libraries(${name} PRIVATE whorl::io)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
