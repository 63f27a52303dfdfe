__global__ void add(const float* x, const float* y, float* z) { z[0] += x[0] + y[0]; }
