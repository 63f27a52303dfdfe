// A pool of workers searches one table, which exists only on the device.
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { getDevice } from 'gpu-offload';
import { Piscina } from 'piscina';

const ROWS = 1_000_000;
const WIDTH = 16;
const device = getDevice();

function makeRows() {
  const rows = new Float32Array(ROWS * WIDTH);
  // Every row has a near twin, half the table away.
  for (let i = 0, half = rows.length / 2; i < half; i++) {
    rows[i] = Math.random();
    rows[i + half] = rows[i] + 0.001;
  }
  return rows;
}

// Nothing keeps the host's rows once they are uploaded.
const table = await device.upload(makeRows(), { name: 'table' });

const pool = new Piscina({
  filename: new URL('tasks.js', import.meta.url).href,
  workerData: { table: table.share(), width: WIDTH },
  maxThreads: 3,
});

async function printNearest(rows) {
  const found = await Promise.all(rows.map((row) => pool.run(row, { name: 'nearest' })));
  console.log(`Nearest to rows ${rows.join(', ')}: ${found.join(', ')}`);
}

function printDevice(when) {
  console.log(`${when}: ${device.stats().liveBytes} bytes on the device`);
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
while (device.stats().mappings > 0) await setTimeout(10);
printDevice('After the abort');

await printNearest([7, 8]);
console.log(`Uploaded in all: ${device.stats().uploadedBytes} bytes`);

// The pool may start a worker at any time, so the table must be there to open until the pool ends.
await pool.destroy();
device.free(table);
printDevice('At the end');
