// Kernels with the mistakes that people make. Each is right if FIXED is 1.
//
// A comment such as `<- race: tile` gives the kind and the variable of a finding that must name its
// line. A kernel's lines with the same comment are the sides of one finding. A number in brackets
// tells two findings apart. ../cases.js launches the kernels, and there in[i] is i + 1.
#include "alignment.cu"
#include "barriers.cu"
#include "blocks.cu"
#include "bounds.cu"
#include "bytes.cu"
#include "divergence.cu"
#include "fences.cu"
#include "unwritten.cu"
#include "warps.cu"
