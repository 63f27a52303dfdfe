// A GPU finishes what it has accepted, so a queue with a signal hands it little at a time.
import { describe, expect, test } from 'vitest';
import { calls, callsSince, park } from '../drivers/cuda-stand-in.js';
import { expectError } from '../support/expectations.js';
import { until } from '../support/gates.js';
import { registerKernels } from '../support/kernels.js';
import { gpu } from './stand-in-gpus.js';

const { add } = registerKernels();
const COMMANDS = 8;

describe.each([
  ['launches', 'cuLaunchKernel', 'run:kernel', (queue, { x }) => queue.launch(add, 1, 1, 1, x)],
  ['fills', 'cuMemsetD32Async', 'run:fill', (queue, { x }) => queue.fill(x, 1)],
  ['uploads', 'cuMemcpyHtoDAsync', 'run:upload', (queue, { x, host }) => queue.copy(x, host)],
  ['replays', 'cuGraphLaunch', 'run:graph', (queue, { graph }) => queue.replay(graph)],
])('a queue of %s', (_, call, step, issue) => {
  /** Fills a queue. Each command has a gate of its own, and the first has reached it. */
  async function start(options) {
    const [x, host] = [gpu.allocate(Int32Array, 1), new Int32Array(1)];
    const graph = await gpu.capture((commands) => {
      for (let i = 0; i < 5; i++) commands.launch(add, 1, 1, 1, x);
    });
    await gpu.fill(x, 0);
    const [queue, before] = [gpu.createQueue(options), calls()];
    const gates = Array.from({ length: COMMANDS }, (_, skip) => park(step, { skip }));
    for (let i = 0; i < COMMANDS; i++) issue(queue, { x, host, graph });
    await gates[0].reached();
    return { queue, x, gates, since: () => callsSince(before) };
  }

  test('with a signal has two in the driver at once, and no more', async () => {
    const { queue, gates, since } = await start({ signal: new AbortController().signal });
    for (const [done, gate] of gates.entries()) {
      const accepted = Math.min(done + 2, COMMANDS);
      await until(() => gate.hits === 1 && since()[call] >= accepted);
      expect(since()[call]).toBe(accepted);
      gate.release();
    }
    await queue.close();
  });

  test('hands the driver nothing after an abort', async () => {
    const controller = new AbortController();
    const { queue, x, gates, since } = await start({ signal: controller.signal });
    await until(() => since()[call] >= 2);
    controller.abort();
    for (const gate of gates) gate.release();
    await expectError(() => queue.wait(), 'ABORT_ERR');
    await queue.close();
    const isWork = ([name]) => /^cu(GraphLaunch|Launch|Memcpy|Memset)/.test(name);
    expect(Object.entries(since()).filter(isWork)).toEqual([[call, 2]]);
    await expectError(() => x.read(), 'ABORT_ERR');
  });

  test('with no signal runs ahead', async () => {
    const { queue, gates, since } = await start();
    // Staging holds back an upload until it has a buffer.
    await until(() => since()[call] >= (step === 'run:upload' ? 3 : COMMANDS));
    expect(since()[step]).toBe(1);
    for (const gate of gates) gate.release();
    await queue.close();
  });
});
