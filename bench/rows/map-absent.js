// Each call takes the short path of lib/mapping/plain-calls.ts, and each mapping reuses the records
// of the last. Encoding and publishing the two copies is about half of the time.
import assert from 'node:assert/strict';
import { atMost, compare, inProcess } from '../support/compare.js';
import { device, OURS } from '../support/device.js';
import { libomptarget } from '../support/peers.js';
import { enterAndExit, smallArrays } from '../support/small-arrays.js';

const count = 200_000;
const arrays = smallArrays(1);

await compare(
  'Enter and exit of an absent array',
  await inProcess(OURS, {
    count,
    run: (times) => enterAndExit(arrays, times),
    check() {
      const { mappings, uploadedBytes, downloadedBytes } = device.stats();
      assert.deepEqual([mappings, uploadedBytes, downloadedBytes], [0, 256, 256]);
      assert.deepEqual(arrays, smallArrays(1));
    },
  }),
  atMost(1 / 2, await libomptarget('absent', count)),
);
