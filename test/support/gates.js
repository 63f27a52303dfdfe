// Holds a queue at a kernel that spins, and tells when every other queue has gone as far as it can.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import {
  addon,
  Command,
  completedOf,
  heapWords,
  isPending,
  nextRing,
  Opcode,
  OPCODE_MASK,
  refreshHeap,
  runtimes,
  tailOf,
  Wait,
  wordAt,
} from './internals.js';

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
  // Every GPU can address pinned memory, but not every system has managed memory.
  const flags = device.allocatePinned(Int32Array, 2);
  const gate = {
    address: BigInt(addon.addressOf(flags)),
    get isHolding() {
      return Atomics.load(flags, 1) === 1 && Atomics.load(flags, 0) === 0;
    },
    reached: () => until(() => gate.isHolding, 'the gate is reached'),
    open: () => Atomics.store(flags, 0, 1),
    /** Opens every gate, and frees this one's memory. The end of the test does it otherwise. */
    async remove() {
      if (!gates.has(gate)) return;
      for (const each of gates) each.open();
      gates.delete(gate);
      // The runtime cannot see that a kernel has the address, so the free must wait for every queue.
      const ends = rings().map((ring) => [ring, tailOf(ring)]);
      await until(() => ends.every(([ring, end]) => !isPending(ring, end)), 'the queues drain');
      device.free(flags);
    },
  };
  gates.add(gate);
  onTestFinished(gate.remove);
  return gate;
}

/** Somewhere for `kernels.walk` to count its blocks, which the runtime knows nothing of. */
export function createCounter(device) {
  const count = device.allocatePinned(Int32Array, 1);
  onTestFinished(() => quiesce().then(() => device.free(count)));
  return { address: BigInt(addon.addressOf(count)), read: () => Atomics.load(count, 0) };
}

function isWaitingForAnother(ring, completed) {
  const [words, command] = [heapWords(), wordAt(ring, completed)];
  return (
    (words[command + Command.Head] & OPCODE_MASK) === Opcode.Wait &&
    isPending(words[command + Wait.Ring], words[command + Wait.Position])
  );
}

function rings() {
  refreshHeap();
  const all = [];
  for (const { state } of runtimes) {
    for (let ring = state.firstRing; ring !== 0; ring = nextRing(ring)) all.push(ring);
  }
  return all;
}

function snapshot() {
  const positions = [];
  let running = 0;
  for (const ring of rings()) {
    const completed = completedOf(ring);
    positions.push(completed);
    if (completed !== tailOf(ring) && !isWaitingForAnother(ring, completed)) running++;
  }
  return { running, positions: positions.join() };
}

/**
 * Whether every queue of every thread is empty, parked, or waiting for another. `parkedInDriver`
 * counts queues that a stand-in holds.
 */
export function isQuiet(parkedInDriver = 0) {
  const parked = [...gates].filter((gate) => gate.isHolding).length + parkedInDriver;
  const [first, second] = [snapshot(), snapshot()];
  return (
    first.running === parked && second.running === parked && first.positions === second.positions
  );
}

/** Whatever a missing order would let run has run by the time that this resolves. */
export function quiesce(parkedInDriver = 0) {
  return until(() => isQuiet(parkedInDriver), 'every queue is idle or held up');
}
