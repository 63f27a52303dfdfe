// A pool of workers searches one table, which goes to the device once.
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { getDevice, release, to } from 'gpu-offload';
import { Piscina } from 'piscina';

const ROWS = 1_000_000;
const WIDTH = 16;
const device = getDevice();

// Shared memory has one address in every thread, so each worker finds the same mapping.
const table = new Float32Array(new SharedArrayBuffer(ROWS * WIDTH * 4));
// Every row has a near twin, half the table away.
for (let i = 0, half = table.length / 2; i < half; i++) {
  table[i] = Math.random();
  table[i + half] = table[i] + 0.001;
}
await device.enterData(to(table, { name: 'table' }));

const pool = new Piscina({
  filename: new URL('tasks.js', import.meta.url).href,
  workerData: { table, width: WIDTH },
  maxThreads: 3,
});

async function printNearest(rows) {
  const found = await Promise.all(rows.map((row) => pool.run(row, { name: 'nearest' })));
  console.log(`Nearest to rows ${rows.join(', ')}: ${found.join(', ')}`);
}

function printDevice(when) {
  const names = device.mappings().map(({ name }) => name);
  console.log(`${when}: ${names.sort().join(' and ')} mapped, ${device.stats().liveBytes} bytes`);
}

await printNearest([1, 2, 3, 4, 5, 6]);
printDevice('Between tasks');

const controller = new AbortController();
const longTask = pool.run(null, { name: 'nearestToAll', signal: controller.signal });
await once(pool, 'message');
printDevice('During a long task');

// Piscina terminates the worker, so no `finally` of the task runs.
controller.abort();
await longTask.catch((error) => console.log(`The long task ended with ${error.name}`));
// What the worker had is released when it has ended and its last kernel is done.
while (device.stats().mappings > 1) await setTimeout(10);
printDevice('After the abort');

await printNearest([7, 8]);
console.log(`Uploaded in all: ${device.stats().uploadedBytes} bytes`);

await pool.close();
await device.exitData(release(table));
