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

add_subdirectory(io)
