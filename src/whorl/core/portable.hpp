#pragma once

#ifdef __CUDACC__
/// Marks a function or lambda that runs on the CPU and on the GPU alike.
#define WHORL_PORTABLE __host__ __device__
/// Marks one that uses what core/simt.cuh has for kernels.
#define WHORL_DEVICE __device__ __forceinline__
/// Before a loop over an array that must stay in registers.
#define WHORL_UNROLL _Pragma("unroll")
#else
#define WHORL_PORTABLE
#define WHORL_DEVICE inline
#define WHORL_UNROLL
#endif
