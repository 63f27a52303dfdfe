import assert from 'node:assert/strict';
import { inProcess } from '../support/compare.js';
import { device } from '../support/device.js';
import { settledRss } from '../support/process.js';
import { median, report, sample, units } from '../support/report.js';
import { enterAll, shuffled, smallArrays } from '../support/small-arrays.js';

const all = smallArrays(1_000_000);
const [first, rest] = [all.slice(0, 100_000), all.slice(100_000)];
const orders = [shuffled(first), shuffled(all)];

async function timeLookups(arrays) {
  const { measure } = await inProcess('lookup', {
    count: all.length,
    run(count) {
      for (let i = 0; i < count; i++) assert(device.isPresent(arrays[i % arrays.length]));
    },
    check: () => assert.equal(device.stats().mappings, arrays.length),
  });
  await measure();
  return sample(measure);
}

const unmapped = await settledRss();
await enterAll(first);
const among100k = await timeLookups(orders[0]);
await enterAll(rest);
const amongAll = await timeLookups(orders[1]);
const extra = (await settledRss()) - unmapped - all.length * all[0].byteLength;
const ratios = amongAll.map((time) => time / median(among100k));

console.log('1,000,000 live mappings');
report('RSS of each, beyond its two copies', [extra / all.length], units.bytes, 400);
report('a lookup among 100,000', among100k, units.milliseconds);
report('a lookup among 1,000,000', amongAll, units.milliseconds);
report('ratio', ratios, units.ratio, 3);
