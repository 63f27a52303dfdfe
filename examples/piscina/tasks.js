// What the pool's workers run. Each opens the table once, and holds it until it ends.
import { parentPort } from 'node:worker_threads';
import { alloc, from, openShared, registerModule } from 'gpu-offload';
import { workerData } from 'piscina';

const table = openShared(workerData.table);
const { width } = workerData;
const rows = table.length / width;
const { device } = table;
const measure = registerModule(`
  __global__ void measure(int rows, int width, const float* table, int query, float* distances) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int i = 0; i < width; i++) {
      float difference = table[row * width + i] - table[query * width + i];
      sum += difference * difference;
    }
    distances[row] = row == query ? 1e30f : sum;
  }`).kernel('measure');

export async function nearest(row, distances = new Float32Array(rows)) {
  await device.launch(measure, rows, rows, width, table, row, from(distances, { always: true }));
  let best = 0;
  for (let i = 1; i < rows; i++) if (distances[i] < distances[best]) best = i;
  return best;
}

/** Takes hours, and holds device memory all the while. */
export function nearestToAll() {
  const distances = new Float32Array(rows);
  return device.region([alloc(distances, { name: 'distances' })], async () => {
    parentPort.postMessage('started');
    const found = [];
    for (let row = 0; row < rows; row++) found.push(await nearest(row, distances));
    return found;
  });
}
