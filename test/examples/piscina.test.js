import { expect, test } from 'vitest';
import { runNode } from '../support/child.js';
import { editedCopy } from './run-example.js';

test('a Piscina pool shares one device array, and an aborted task leaves nothing behind', async () => {
  const { stdout, ...rest } = await runNode(['examples/piscina/main.js']);
  expect(rest).toEqual({ status: 0, stderr: '' });
  const [between, during] = stdout.match(/\d+(?= bytes)/g).map(Number);
  // One table, rounded up to a whole block.
  expect(between).toBe(2 ** 26 - 2 ** 21);
  expect(during).toBeGreaterThanOrEqual(between + 4_000_000);
  expect(stdout.trim().split('\n')).toEqual([
    'Nearest to rows 1, 2, 3, 4, 5, 6: 500001, 500002, 500003, 500004, 500005, 500006',
    `Between tasks: ${between} bytes on the device`,
    `During a long task: ${during} bytes on the device`,
    'The long task ended with AbortError',
    `After the abort: ${between} bytes on the device`,
    'Nearest to rows 7, 8: 500007, 500008',
    'Uploaded in all: 64000000 bytes',
    'At the end: 0 bytes on the device',
  ]);
});

test('the checker finds nothing in the Piscina example', async () => {
  const cwd = editedCopy('piscina', 'main.js', 'ROWS = 1_000_000', 'ROWS = 50_000');
  const { status, stderr } = await runNode(['main.js'], { cwd, env: { OFFLOAD_CHECK: 'strict' } });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
});
