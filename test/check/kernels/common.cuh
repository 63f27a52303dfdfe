#pragma once

#ifndef FIXED
#define FIXED 0
#endif

constexpr unsigned kAllLanes = 0xffffffff;

__device__ inline int globalIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }
