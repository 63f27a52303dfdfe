import assert from 'node:assert/strict';
import { getDevice, registerModule } from 'gpu-offload';
import { delayDuring } from '../support/delay.js';
import { useEngine } from '../support/engines.js';
import { report, sample, units } from '../support/report.js';

useEngine('cxx');

process.env.OFFLOAD_CACHE_BYTES = '0';

let version = 0;
async function compileAndRun(count) {
  version++;
  const kernel = (_, id) => `
    __device__ int value${id}() { return ${version + id}; }
    __global__ void put${id}(int n, int* out) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) out[i] = value${id}();
    }`;
  const source = Array.from({ length: count }, kernel).join('');
  // The compiler's own time is not what is measured.
  const module = registerModule({ source, flags: { cpu: ['-O0'] } });
  const result = new Int32Array(1);
  const { max } = await delayDuring(() =>
    getDevice('cpu').launch(module.kernel('put7'), 1, 1, result),
  );
  assert.equal(result[0], version + 7);
  module.unregister();
  return max;
}

await compileAndRun(10);
for (const count of [100, 1000]) {
  console.log(`Time between ticks of a 1 ms timer, while ${count} kernels compile`);
  report('longest', await sample(() => compileAndRun(count)), units.milliseconds, 20);
}
