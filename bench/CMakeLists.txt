add_executable(bench_primitives EXCLUDE_FROM_ALL primitives.cpp)
target_include_directories(bench_primitives PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bench_primitives PRIVATE whorl::engine fmt::fmt TBB::tbb)

# QD's inline arithmetic gets all that this machine has.
add_executable(bench_precision EXCLUDE_FROM_ALL precision.cpp)
target_include_directories(bench_precision PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(bench_precision PRIVATE -march=native)
target_link_libraries(bench_precision PRIVATE whorl::engine fmt::fmt qd)
