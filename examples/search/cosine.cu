#include <gpu-offload/collectives.h>

// Scores every vector by the cosine of its angle with the query. A warp takes a vector at a time,
// so its lanes read neighbouring numbers.
__global__ void cosines(int count, int dimensions, const float* vectors, const float* query,
                        float* scores) {
  const int width = offload::warpWidth(), lane = threadIdx.x % width;
  const int warp = (blockIdx.x * blockDim.x + threadIdx.x) / width;
  const int warps = gridDim.x * blockDim.x / width;
  float querySquares = 0;
  for (int at = lane; at < dimensions; at += width) querySquares += query[at] * query[at];
  const float queryLength = sqrtf(offload::warpReduce(querySquares));

  for (long long row = warp; row < count; row += warps) {
    const float* vector = vectors + row * dimensions;
    float dot = 0, squares = 0;
    for (int at = lane; at < dimensions; at += width) {
      dot += vector[at] * query[at];
      squares += vector[at] * vector[at];
    }
    dot = offload::warpReduce(dot);
    const float lengths = queryLength * sqrtf(offload::warpReduce(squares));
    // A vector of zeros has no angle, and topK would put its NaN first.
    if (lane == 0) scores[row] = lengths > 0 && isfinite(lengths) ? dot / lengths : 0;
  }
}
