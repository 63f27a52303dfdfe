// Prints, as JSON, the mistakes that were told of in each program.
import { subscribe } from 'node:diagnostics_channel';
import { getDevice } from 'gpu-offload';
import { module } from './kernels.js';
import { mistaken } from './mistaken.js';

const device = getDevice();
const told = [];
subscribe('gpu-offload:check', (mistake) => told.push(mistake));

const results = {};
for (const [title, program] of Object.entries(mistaken)) {
  if (program.expected[0] === 'overrun' && device.kind !== 'cpu') continue;
  results[title] = {};
  for (const version of ['faulty', 'corrected']) {
    await device.load(module);
    await program[version](device);
    results[title][version] = told.splice(0);
  }
}
console.log(JSON.stringify(results));
