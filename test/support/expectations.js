// Small things that many tests of the runtime check.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { attachTool, OffloadError } from 'gpu-offload';
import { gc } from './gc.js';

/** `call` may throw or reject. */
export async function expectError(call, code, message = /./) {
  const error = await (async () => call())().then(
    () => expect.unreachable(`Expected ${code}.`),
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(OffloadError);
  expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
  return error;
}

/** For code from dist/, whose OffloadError is not the package's. */
export async function expectRejection(promise, code, message) {
  await expect(promise).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  return promise.catch((error) => error);
}

/** Returns a function that gives the growth of each count since now. */
export function watchStats(device) {
  const before = device.stats();
  return () =>
    Object.fromEntries(
      Object.entries(device.stats()).map(([key, now]) => [key, now - before[key]]),
    );
}

/** The operations that begin during this test, in that order. */
export function recordOperations() {
  const operations = [];
  const { detach } = attachTool({ begin: (operation) => void operations.push(operation) });
  onTestFinished(detach);
  return operations;
}

/** Takes the warnings of this test, in place of printing them. */
export function recordWarnings() {
  const warnings = [];
  const { emitWarning } = process;
  process.emitWarning = (message, { code }) => warnings.push({ code, message });
  onTestFinished(() => {
    process.emitWarning = emitWarning;
  });
  return warnings;
}

/** Collects garbage until the condition holds. */
export async function collectUntil(condition) {
  for (let round = 0; round < 200; round++) {
    await nextTurn();
    gc();
    await nextTurn();
    if (condition()) return;
  }
  expect.unreachable(`Never came true: ${condition}`);
}

export function detach(view) {
  return structuredClone(view.buffer, { transfer: [view.buffer] });
}
