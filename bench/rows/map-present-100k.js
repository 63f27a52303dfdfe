import { atMost, compare, inProcess } from '../support/compare.js';
import { OURS } from '../support/device.js';
import { libomptarget } from '../support/peers.js';
import { amongPresent } from '../support/small-arrays.js';

const count = 200_000;
const live = 100_000;

await compare(
  'Enter and exit of one of 100,000 present arrays, shuffled',
  await inProcess(OURS, { count, ...(await amongPresent(live)) }),
  atMost(1 / 2, await libomptarget('present', count, live)),
);
