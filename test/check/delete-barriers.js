// delete-barriers.js FILE: repeats the launches in the file without each barrier in turn, and prints
// the errors as JSON. It needs OFFLOAD_CHECK=strict, because a pair of lines is published only once,
// while every launch with a finding is rejected.
import { readFileSync } from 'node:fs';
import { Deserializer } from 'node:v8';
import { getDevice, registerModule, to } from 'gpu-offload';
import { barriers, source } from './barriers.js';
import { QUICK_BUILD } from './quick-build.js';

const reader = new Deserializer(readFileSync(process.argv[2]));
reader.readHeader();
const launches = reader.readValue();
const launchesOf = (kernels) =>
  launches.filter(({ kernel }) => kernels.includes(kernel.replace(/<.*/, '')));
const allKernels = barriers.flatMap(({ kernels }) => kernels);

const device = getDevice('cpu');
const module = registerModule({ source, ...QUICK_BUILD });
const deleted = new Int32Array(1);
module.global('deletedBarrier', deleted);
// Template instances must be named before the load.
for (const { kernel } of launchesOf(allKernels)) module.kernel(kernel);
await device.load(module);

/** The message of the first launch that fails, or null. */
async function errorWithout(barrier, kernels) {
  deleted[0] = barrier;
  await device.update(to(deleted));
  for (const { kernel, shape, args } of launchesOf(kernels)) {
    try {
      await device.launch(module.kernel(kernel), shape, ...structuredClone(args));
    } catch ({ message }) {
      return message;
    }
  }
  return null;
}

const errors = { none: await errorWithout(0, allKernels) };
for (const [index, { name, kernels }] of barriers.entries()) {
  errors[name] = await errorWithout(index + 1, kernels);
}
console.log(JSON.stringify(errors));
