# A command's GPU tests go in one of these two lists. They run on hardware, and on the host.
set(gpu_test_kernels pipeline_test.cu primitives_test.cu screen_test.cu values_test.cu)
add_library(gpu_test_drivers OBJECT align_test.cpp device_test.cpp graph_test.cpp kmeans_test.cpp
            learning_test.cpp maps_test.cpp pairwise_test.cpp pls_test.cpp precision_test.cpp
            search_test.cpp sql_test.cpp variants_test.cpp)
target_link_libraries(gpu_test_drivers PUBLIC test_support whorl_sql)

whorl_test(gpu_test SOURCES ${gpu_test_kernels} LIBRARIES gpu_test_drivers)
set_tests_properties(gpu_test PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")

add_executable(gpu_bench ${PROJECT_SOURCE_DIR}/bench/gpu.cu)
target_include_directories(gpu_bench PRIVATE ${PROJECT_SOURCE_DIR}/bench)
add_library(gpu_bench_sql OBJECT ${PROJECT_SOURCE_DIR}/bench/support/sql_operators.cpp)
target_link_libraries(gpu_bench_sql PUBLIC whorl_sql)
target_link_libraries(gpu_bench PRIVATE gpu_bench_sql)

# The bundle's programs. They need no MPI library.
add_library(without_mpi OBJECT ${PROJECT_SOURCE_DIR}/src/whorl/cluster/transport_none.cpp)
target_link_libraries(without_mpi PRIVATE whorl::engine)
foreach(program gpu_test gpu_bench)
  set_target_properties(${program} PROPERTIES WHORL_WITHOUT mpi)
  target_link_libraries(${program} PRIVATE without_mpi)
endforeach()
add_custom_target(gpu_bundle DEPENDS gpu_test gpu_bench)

add_subdirectory(host)
