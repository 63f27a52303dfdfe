import assert from 'node:assert/strict';
import { alloc, from, to } from 'gpu-offload';
import { atMost, compare, inProcess } from '../support/compare.js';
import { device, OURS } from '../support/device.js';

const count = 3;
const pattern = () => Buffer.alloc(256 * 2 ** 20, 'a prime of 19 bytes');
const bytes = pattern();
const copy = Buffer.alloc(bytes.length);
await device.enterData(alloc(bytes));

const ours = await inProcess(OURS, {
  count,
  run(times) {
    for (let i = 0; i < times; i++) {
      device.queue.update(to(bytes));
      device.queue.update(from(bytes));
    }
    return device.queue.wait();
  },
  async check() {
    await device.update(from(bytes.fill(0)));
    assert(bytes.equals(pattern()));
  },
});
const memcpy = await inProcess('memcpy', {
  count,
  run(times) {
    for (let i = 0; i < times; i++) {
      copy.set(bytes);
      bytes.set(copy);
    }
  },
  check: () => assert(copy.equals(pattern())),
});
await compare('Upload and download of 256 MB', ours, atMost(1.1, memcpy));
