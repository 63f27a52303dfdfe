// For `node --import`. The parent's message "hold" holds every new queue behind a kernel that spins,
// and is answered once it does. "release" ends that kernel.
import { setTimeout } from 'node:timers/promises';
import { getDevice, registerModule } from 'gpu-offload';

const device = getDevice();
const flags = device.allocateManaged(Int32Array, 2);
const gate = registerModule(`
  __global__ void gate(volatile int* flags) {
    flags[1] = 1;
    while (flags[0] == 0) {}
  }`).kernel('gate');

const { createQueue } = device;
device.createQueue = (options) => {
  const queue = createQueue.call(device, options);
  queue.after(device.queue.record());
  return queue;
};

process.on('message', async (message) => {
  if (message === 'release') return Atomics.store(flags, 0, 1);
  device.queue.launch(gate, { grid: 1, block: 1 }, flags);
  while (Atomics.load(flags, 1) === 0) await setTimeout(1);
  process.send('held');
});
process.channel.unref();
