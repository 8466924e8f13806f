add_executable(bench_primitives EXCLUDE_FROM_ALL primitives.cpp)
target_include_directories(bench_primitives PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bench_primitives PRIVATE whorl::engine fmt::fmt TBB::tbb)
