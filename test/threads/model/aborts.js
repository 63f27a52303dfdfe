// The abort step. How far an aborted queue gets is a race, so the model cannot say. All threads'
// aborted queues therefore write one array, the tally, for which a simpler rule holds: each kernel
// adds one to every element, so the elements are equal whenever the array can be read.
import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { to } from 'gpu-offload';

export const TALLY_ELEMENTS = 256;

/** Each block does little, but enough for an abort to fall between two of them. */
export const TALLY_SOURCE = `
  __global__ void tallyUp(const int* unused, int* tally) {
    for (int i = 0; i < 8; i++) atomicAdd(&tally[blockIdx.x], 1);
  }`;

/** What another thread's shutdown, or its clash of mappings, may do to any of these calls. */
const HARMLESS = ['ERR_STALE_HANDLE', 'ERR_NOT_PRESENT', 'ERR_PARTIAL_OVERLAP'];

async function tolerating(codes, call) {
  try {
    await call();
  } catch (error) {
    if (!codes.includes(error.code)) throw error;
  }
}

/** `view` is one of the model's, which the kernels are given to read. The bits of `choice` vary the step. */
export async function abortSomeWork(device, kernel, tally, view, choice) {
  const controller = new AbortController();
  const queue = device.createQueue({ signal: controller.signal });
  const shape = { grid: TALLY_ELEMENTS, block: 1 };
  await tolerating(HARMLESS, async () => {
    queue.enterData(to(tally, { always: (choice & 1) !== 0 }));
    if (choice & 2) {
      const graph = await device.capture((commands) => commands.launch(kernel, shape, null, tally));
      await tolerating(HARMLESS, () => queue.replay(graph));
      graph.close();
    }
    for (let i = 0; i < 3; i++) queue.launch(kernel, shape, view, to(tally));
    for (let turns = choice >> 2; turns > 0; turns--) await nextTurn();
  });
  controller.abort();
  await assert.rejects(queue.wait(), ({ code }) =>
    ['ABORT_ERR', 'ERR_STALE_HANDLE'].includes(code),
  );
  await queue.close();
  await tolerating([...HARMLESS, 'ABORT_ERR'], async () => {
    const values = await device.mapped(tally).read();
    assert.equal(new Set(values).size, 1, 'The tally is half written, and reads as good.');
  });
}
