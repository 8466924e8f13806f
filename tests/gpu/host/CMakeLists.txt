# The engine's CUDA part, compiled for the host, with runtime.cpp in place of the CUDA runtime.
find_package(Boost REQUIRED COMPONENTS context CONFIG)

get_target_property(engine_sources whorl_cuda SOURCES)
list(TRANSFORM engine_sources PREPEND ${PROJECT_SOURCE_DIR}/src/whorl/)
list(TRANSFORM gpu_test_kernels PREPEND ../)
set(bench_source ${PROJECT_SOURCE_DIR}/bench/gpu.cu)
set_source_files_properties(${engine_sources} ${gpu_test_kernels} ${bench_source}
                            PROPERTIES LANGUAGE CXX)

add_library(host_gpu OBJECT blocks.cpp runtime.cpp ${engine_sources})
target_include_directories(host_gpu BEFORE PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(host_gpu SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS}
                           ${CUDAToolkit_INCLUDE_DIRS}/cccl)
target_compile_definitions(host_gpu PUBLIC THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
target_link_libraries(host_gpu PUBLIC whorl::engine Boost::context fmt::fmt)

function(use_host_gpu target)
  set_target_properties(${target} PROPERTIES WHORL_WITHOUT cuda)
  # Unless the stand-ins' folder is first, the engine's own headers are found.
  target_include_directories(${target} BEFORE PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE host_gpu)
endfunction()

whorl_test(host_gpu_test SOURCES machine_test.cpp ${gpu_test_kernels} LIBRARIES gpu_test_drivers)
use_host_gpu(host_gpu_test)
whorl_test(host_gpu_ranks_test SOURCES ranks_test.cpp RANKS 3)
use_host_gpu(host_gpu_ranks_test)

# Run by the Python tests.
add_executable(host_gpu_bench ${bench_source})
target_include_directories(host_gpu_bench PRIVATE ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(host_gpu_bench PRIVATE gpu_bench_sql)
use_host_gpu(host_gpu_bench)

add_executable(host_gpu_whorl $<TARGET_OBJECTS:whorl>)
target_link_libraries(host_gpu_whorl PRIVATE whorl::elastic whorl::report)
use_host_gpu(host_gpu_whorl)

if(WHORL_PYTHON)
  add_library(host_gpu_core MODULE $<TARGET_OBJECTS:_core>)
  target_link_libraries(host_gpu_core PRIVATE whorl::io whorl::report nanobind-static)
  use_host_gpu(host_gpu_core)
  set_target_properties(host_gpu_core PROPERTIES PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
