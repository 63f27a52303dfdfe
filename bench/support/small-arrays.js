// The work of the rows that measure what one call costs, on arrays of 64 floats.
import assert from 'node:assert/strict';
import { from, to } from 'gpu-offload';
import { device, kernelNamed } from './device.js';

export const ONE_THREAD = { grid: 1, block: 1 };

export function smallArrays(count, value = 1) {
  return Array.from({ length: count }, () => new Float32Array(64).fill(value));
}

/** A copy, in an order that is the same in every run. */
export function shuffled(items) {
  const result = [...items];
  for (let i = result.length - 1, state = 1; i > 0; i--) {
    state = (state * 48271) % 2147483647;
    const other = state % (i + 1);
    [result[i], result[other]] = [result[other], result[i]];
  }
  return result;
}

export function enterAll(arrays) {
  for (const array of arrays) device.queue.enterData(to(array));
  return device.queue.wait();
}

/** Enters and exits `count` times, going round the arrays. */
export function enterAndExit(arrays, count) {
  const { queue } = device;
  for (let i = 0; i < count; i++) {
    const array = arrays[i % arrays.length];
    queue.enterData(to(array));
    queue.exitData(from(array));
  }
  return queue.wait();
}

/** `run` and `check` for entering and exiting one of `live` present arrays. */
export async function amongPresent(live) {
  const entered = smallArrays(live);
  await enterAll(entered);
  const arrays = shuffled(entered);
  arrays[0][0] = 2;
  return {
    run: (count) => enterAndExit(arrays, count),
    check() {
      assert.equal(arrays[0][0], 2, 'A present array is not copied.');
      assert(arrays.every((array) => device.isPresent(array)));
    },
  };
}

/** A kernel and three present arrays. `check` holds after one launch. */
export async function addition() {
  const [x, y, z] = smallArrays(3);
  await enterAll([x, y, z]);
  const check = async () => assert.equal((await device.mapped(z).read())[0], 3);
  return { add: kernelNamed('add'), x, y, z, check };
}
