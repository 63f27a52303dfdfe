import assert from 'node:assert/strict';
import { atMost, compare, inProcess } from '../support/compare.js';
import { device } from '../support/device.js';
import { useEitherEngine } from '../support/engines.js';
import { addition, ONE_THREAD } from '../support/small-arrays.js';

useEitherEngine();

const LAUNCHES = 100;
const { add, x, y, z } = await addition();
const { queue } = device;

function issue(commands) {
  for (let i = 0; i < LAUNCHES; i++) commands.launch(add, ONE_THREAD, x, y, z);
}

const graph = await device.capture(issue);

async function contender(name, step) {
  await device.fill(device.mapped(z), 0);
  return inProcess(name, {
    count: 2000,
    run(times) {
      for (let i = 0; i < times; i++) step();
      return queue.wait();
    },
    check: async () => assert.equal(await device.mapped(z).at(0), 2 * LAUNCHES),
  });
}

await compare(
  `${LAUNCHES} launches of one thread over three present arrays, until they are done`,
  await contender('replayed', () => queue.replay(graph)),
  atMost(1 / 4, await contender('issued one by one', () => issue(queue))),
);
