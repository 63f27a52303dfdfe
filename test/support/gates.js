// Holds a queue at a kernel that spins, and tells when every other queue has gone as far as it can.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import {
  addon,
  completedOf,
  heapWords,
  isPending,
  nextRing,
  refreshHeap,
  runtimes,
  tailOf,
  wordAt,
} from './internals.js';

const WAIT_OPCODE = 2;
const PATIENCE_MS = 20_000;
const gates = new Set();

export async function until(condition, what = String(condition)) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!condition()) {
    if (Date.now() > deadline) throw new Error(`Never came true: ${what}`);
    await nextTurn();
  }
}

/** A closed gate. `queue.launch(kernels.gate, ONE_THREAD, gate.address)` parks a queue at it. */
export function createGate(device) {
  const flags = device.allocateManaged(Int32Array, 2);
  const gate = {
    address: BigInt(addon.addressOf(flags)),
    get isHolding() {
      return Atomics.load(flags, 1) === 1 && Atomics.load(flags, 0) === 0;
    },
    reached: () => until(() => gate.isHolding, 'the gate is reached'),
    open: () => Atomics.store(flags, 0, 1),
  };
  gates.add(gate);
  onTestFinished(() => {
    gate.open();
    gates.delete(gate);
    device.free(flags);
  });
  return gate;
}

function isWaitingForAnother(ring, completed) {
  const [words, command] = [heapWords(), wordAt(ring, completed)];
  return (
    (words[command] & 0xff) === WAIT_OPCODE && isPending(words[command + 2], words[command + 3])
  );
}

function snapshot() {
  refreshHeap();
  const positions = [];
  let running = 0;
  for (const { state } of runtimes) {
    for (let ring = state.firstRing; ring !== 0; ring = nextRing(ring)) {
      const completed = completedOf(ring);
      positions.push(completed);
      if (completed !== tailOf(ring) && !isWaitingForAnother(ring, completed)) running++;
    }
  }
  return { running, positions: positions.join() };
}

/**
 * Resolves once every queue of every thread is empty, parked, or waiting for another. Whatever a
 * missing order would let run has run by then. `parkedInDriver` counts queues that a stand-in holds.
 */
export function quiesce(parkedInDriver = 0) {
  return until(() => {
    const parked = [...gates].filter((gate) => gate.isHolding).length + parkedInDriver;
    const [first, second] = [snapshot(), snapshot()];
    return (
      first.running === parked && second.running === parked && first.positions === second.positions
    );
  }, 'every queue is idle or held up');
}
