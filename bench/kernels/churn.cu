// Each block works for a time that grows with `turns`, and then counts itself.
__global__ void churn(int turns, unsigned* states, int* count) {
  unsigned state = states[blockIdx.x];
  for (int turn = 0; turn < turns; turn++) state = (state ^ (state >> 7)) * 2654435761u + 1;
  states[blockIdx.x] = state;
  atomicAdd(count, 1);
}
