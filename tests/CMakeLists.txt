find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(test_support support/main.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC whorl::engine GTest::gmock fmt::fmt rapidcheck)

# whorl_test(NAME SOURCES a.cpp ... [LIBRARIES ...] [RANKS 2 3 ...])
# The program runs alone, and under mpirun once for each number of RANKS.
function(whorl_test name)
  cmake_parse_arguments(test "" "" "SOURCES;LIBRARIES;RANKS" ${ARGN})
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE test_support ${test_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name})
  if(WHORL_MPI)
    foreach(ranks ${test_RANKS})
      add_test(NAME ${name}_on_${ranks}_ranks
               COMMAND ${PROJECT_SOURCE_DIR}/tests/support/launch ${ranks} $<TARGET_FILE:${name}>)
      set_tests_properties(${name}_on_${ranks}_ranks PROPERTIES PROCESSORS ${ranks})
    endforeach()
  endif()
endfunction()

find_library(MPFR_LIBRARY mpfr REQUIRED)
whorl_test(core_test SOURCES core/core_test.cpp core/memory_test.cpp precision/exact_sum_test.cpp
           precision/binned_sum_test.cpp
           LIBRARIES ${MPFR_LIBRARY})
whorl_test(primitives_test SOURCES primitives/cpu_test.cpp)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  foreach(simd baseline avx2)
    add_test(NAME primitives_test_up_to_${simd}
             COMMAND ${CMAKE_COMMAND} -E env WHORL_SIMD=${simd} $<TARGET_FILE:primitives_test>)
  endforeach()
endif()
whorl_test(engine_test SOURCES cluster/collectives_test.cpp runtime/jobs_test.cpp
           runtime/sharing_test.cpp runtime/tasks_test.cpp RANKS 2 3 5)
whorl_test(pipeline_test SOURCES pipeline/pipeline_test.cpp)
whorl_test(report_test SOURCES report/terminal_test.cpp LIBRARIES whorl::report)
whorl_test(kmeans_test SOURCES learn/kmeans_test.cpp learn/kmeans_exact_test.cpp)
whorl_test(kmeans_scale_test SOURCES learn/kmeans_scale_test.cpp RANKS 2 3)
whorl_test(pls_test SOURCES learn/pls_test.cpp RANKS 2 3)
whorl_test(lda_test SOURCES learn/lda_test.cpp RANKS 3)
whorl_test(mf_test SOURCES learn/mf_test.cpp RANKS 3)
whorl_test(maps_test SOURCES learn/maps_test.cpp RANKS 3)
whorl_test(graph_test SOURCES graph/algorithms_test.cpp graph/engine_test.cpp RANKS 2 5)
whorl_test(alignment_test SOURCES sequence/alignment_test.cpp sequence/statistics_test.cpp)
whorl_test(search_test SOURCES sequence/search_test.cpp sequence/protein_test.cpp RANKS 3)
whorl_test(index_test SOURCES sequence/index_test.cpp)
whorl_test(align_test SOURCES sequence/align_test.cpp RANKS 3)
whorl_test(call_test SOURCES sequence/call_test.cpp)
whorl_test(maf_test SOURCES sequence/maf_test.cpp RANKS 3)
whorl_test(pairwise_test SOURCES sequence/pairwise_test.cpp RANKS 3)

# Run by the Python tests.
add_executable(failing_program runtime/failing_program.cpp)
target_link_libraries(failing_program PRIVATE whorl::engine)
add_executable(large_test cluster/large_test.cpp)
target_link_libraries(large_test PRIVATE test_support)

add_subdirectory(io)
if(whorl_has_cuda)
  add_subdirectory(gpu)
endif()
