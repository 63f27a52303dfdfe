import assert from 'node:assert/strict';
import { access } from 'node:fs/promises';
import { atMost, compare, inProcess } from '../support/compare.js';
import { device, OURS } from '../support/device.js';
import { useEitherEngine } from '../support/engines.js';
import { addition, ONE_THREAD } from '../support/small-arrays.js';

useEitherEngine();

const count = 5000;
const { add, x, y, z, check } = await addition();

await compare(
  'An awaited launch of one thread over three present arrays',
  await inProcess(OURS, {
    count,
    async run(times) {
      for (let i = 0; i < times; i++) await device.launch(add, ONE_THREAD, x, y, z);
    },
    check,
  }),
  atMost(
    1.25,
    await inProcess('fs.promises.access', {
      count,
      async run(times) {
        for (let i = 0; i < times; i++) await access('/');
      },
      check: () => assert.rejects(access('/dev/null/nothing')),
    }),
  ),
);
