# This folder also builds by itself, against an installed Whorl.
cmake_minimum_required(VERSION 3.22)
project(whorl_examples LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(whorl 0.1 REQUIRED)
endif()

foreach(example climate_sum four_ways logistic_regression period_doubling tanh_sinh twin_primes
                word_count)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE whorl::engine)
endforeach()

foreach(example cluster_table widest_paths)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE whorl::io)
endforeach()
