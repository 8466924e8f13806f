cmake_minimum_required(VERSION 3.22)
project(whorl VERSION 0.1.0 LANGUAGES CXX)

option(WHORL_MPI "Run under mpirun (needs an MPI library)" ON)
option(WHORL_TESTS "Build the tests and examples" OFF)
option(WHORL_FUZZ "Build the libFuzzer targets too (needs clang)" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Dependencies.cmake)
include(cmake/Flags.cmake)

add_subdirectory(src/whorl)
add_subdirectory(src/cli)

if(WHORL_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
