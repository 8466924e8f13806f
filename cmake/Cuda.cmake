# Sets whorl_has_cuda, and if so turns the language on.
set(whorl_has_cuda OFF)
if(WHORL_CUDA STREQUAL "AUTO")
  find_package(CUDAToolkit 13.0 QUIET)
elseif(WHORL_CUDA)
  find_package(CUDAToolkit 13.0 REQUIRED)
endif()
if(NOT CUDAToolkit_FOUND)
  return()
endif()
set(whorl_has_cuda ON)

set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "")
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # The driver compiles the second for later cards.
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "")
endif()
if(NOT DEFINED CMAKE_CUDA_COMPILER_LAUNCHER)
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()
enable_language(CUDA)
# Before 3.25.2, CMake doesn't know that nvcc has C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
# Only the engine links it, statically, so that no program needs a CUDA library to start.
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
