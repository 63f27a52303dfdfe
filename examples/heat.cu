// One explicit step of the heat equation on a square plate. The edge keeps its temperature.
__global__ void diffuse(int size, double rate, const double* now, double* next) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x > 0 && x < size - 1 && y > 0 && y < size - 1) {
    int i = y * size + x;
    next[i] =
        now[i] + rate * (now[i - 1] + now[i + 1] + now[i - size] + now[i + size] - 4 * now[i]);
  }
}
