import { describe } from 'vitest';
import { registerModule } from 'gpu-offload';
import { describeEachDevice, isFullCuda } from '../../support/devices.js';

/** Runs `body` wherever NVIDIA's headers work. It gets a function that launches a kernel by name. */
export function describeLibrary(name, source, body) {
  const module = registerModule({ source });
  describeEachDevice(name, (device) => {
    const launch = (kernel, shape, ...values) =>
      device.launch(module.kernel(kernel), { grid: 1, ...shape }, ...values);
    if (device.kind === 'cpu' || isFullCuda(device)) body(launch);
    else describe.skip("(needs NVIDIA's headers)", () => {});
  });
}

export const range = (length, each = (index) => index) =>
  Array.from({ length }, (_, index) => each(index));

export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Each total includes its own value. */
export function scan(values, combine = (a, b) => a + b) {
  const totals = [];
  for (const value of values) totals.push(totals.length ? combine(totals.at(-1), value) : value);
  return totals;
}

export const exclusiveSums = (values) => [0, ...scan(values).slice(0, -1)];

/** Cuts the values into groups of one size, and joins what `each` makes of the groups. */
export const byGroups = (values, size, each) =>
  range(Math.ceil(values.length / size)).flatMap((group) =>
    each(Array.from(values.slice(group * size, (group + 1) * size))),
  );

/** Integers from -limit to limit in no order, and the same in every run. */
export function scattered(length, limit = 1000) {
  let state = length;
  return Int32Array.from({ length }, () => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return ((state >>> 8) % (2 * limit + 1)) - limit;
  });
}
