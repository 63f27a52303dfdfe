#include <gpu-offload/collectives.h>

// The map x → scale * x + offset. Composing two does not commute, and a value takes two shuffles.
struct Line {
  unsigned scale = 1, offset = 0;
};

struct Compose {
  __device__ Line operator()(Line a, Line b) const {
    return {a.scale * b.scale, a.offset * b.scale + b.offset};
  }
};

// Each thread writes eight pairs of results.
__global__ void collect(const unsigned* input, unsigned* results) {
  const int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const Line own{input[2 * thread], input[2 * thread + 1]}, identity{1, 0};
  Line* const out = reinterpret_cast<Line*>(results) + 8 * thread;
  out[0] = offload::warpInclusiveScan(own, Compose{});
  out[1] = offload::warpExclusiveScan(own, identity, Compose{});
  out[2] = offload::warpReduce(own, Compose{});
  out[3] = offload::blockInclusiveScan(own, Compose{});
  out[4] = offload::blockExclusiveScan(own, identity, Compose{}, &out[5]);
  out[6] = offload::blockReduce(own, Compose{});
  const unsigned char byte = own.offset;
  out[7] = {offload::blockReduce(byte), unsigned(offload::warpWidth())};
}
