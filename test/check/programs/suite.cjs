/* eslint @typescript-eslint/no-require-imports: off */
// The tests of a user's suite. Each makes a mistake that no assertion of its own would notice.
const { once } = require('node:events');
const { Worker } = require('node:worker_threads');
const { from, getDevice, registerModule, release, to } = require('gpu-offload');

async function copyNothingBack(name) {
  const [device, x] = [getDevice('cpu'), new Int8Array(4)];
  await device.enterData(to(x));
  await device.enterData(to(x));
  await device.exitData(from(x, { name }));
  await device.exitData(release(x));
}

exports.copyNothingBack = copyNothingBack;

exports.tests = {
  host: () => copyNothingBack('in a test'),
  async caught() {
    const source = '__global__ void collide(int* x) { *x = threadIdx.x; }';
    const collide = registerModule({ source }).kernel('collide');
    await getDevice('cpu')
      .launch(collide, { grid: 1, block: 2 }, new Int32Array(1))
      .catch(() => {});
  },
  worker: () =>
    once(
      new Worker(`require(${JSON.stringify(__filename)}).copyNothingBack('in a worker')`, {
        eval: true,
      }),
      'exit',
    ),
};
