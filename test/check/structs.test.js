import { expect, test } from 'vitest';
import { runChild } from '../support/child.js';

test('the checker knows the arrays inside an argument, and the bounds of each table', async () => {
  const { value, stderr } = await runChild(
    async ({ getDevice, registerModule, to, release, load }) => {
      const found = [];
      const { subscribe } = await load('node:diagnostics_channel');
      subscribe('gpu-offload:check', ({ kind, array }) => found.push(`${kind}: ${array}`));
      const pick = registerModule(`
        struct Job { const int** rows; const int** spare; int row, column; long long* out; };
        __global__ void pick(const Job* job) {
          job->out[0] = job->rows[0][job->column];
          job->out[1] = (long long)job->rows[job->row];
        }`).kernel('pick');
      const device = getDevice('cpu');
      const [row, out] = [new Int32Array(4), new BigInt64Array(2)];
      const results = [];
      async function run(changes) {
        const job = { rows: [row, row], spare: [row], row: 1, column: 3, out, ...changes };
        await device.launch(pick, { grid: 1, block: 1 }, job);
        results.push(found.splice(0));
      }
      for (const changes of [{}, { column: 4 }, { row: 2 }]) await run(changes);
      await device.enterData(to(row));
      row[0]++;
      await run({ spare: null, rows: [row, null] });
      await device.exitData(release(row));
      return results;
    },
    { env: { OFFLOAD_CHECK: '1' } },
  );
  expect(value, stderr).toEqual([
    [],
    ['overrun: job.rows[0] of pick'],
    ['overrun: job.rows of pick'],
    ['stale read: job.rows[0] of pick'],
  ]);
});
