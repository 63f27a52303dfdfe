import { atMost, compare, inProcess } from '../support/compare.js';
import { device, OURS } from '../support/device.js';
import { useEitherEngine } from '../support/engines.js';
import { libomptarget } from '../support/peers.js';
import { addition, ONE_THREAD } from '../support/small-arrays.js';

useEitherEngine();

const count = 100_000;
const { add, x, y, z, check } = await addition();

function run(times) {
  for (let i = 0; i < times; i++) device.queue.launch(add, ONE_THREAD, x, y, z);
  return device.queue.wait();
}

await compare(
  'A queued launch of one thread over three present arrays',
  await inProcess(OURS, { count, run, check }),
  atMost(1 / 4, await libomptarget('launch', count)),
);
