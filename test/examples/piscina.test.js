import { expect, test } from 'vitest';
import { runNode } from '../support/child.js';
import { editedCopy } from './run-example.js';

test('a Piscina pool shares one upload, and an aborted task leaves nothing behind', async () => {
  const { stdout, ...rest } = await runNode(['examples/piscina/main.js']);
  expect(rest).toEqual({ status: 0, stderr: '' });
  const [between, during] = stdout.match(/\d+(?= bytes)/g).map(Number);
  expect(during).toBeGreaterThanOrEqual(between + 4_000_000);
  expect(stdout.trim().split('\n')).toEqual([
    'Nearest to rows 1, 2, 3, 4, 5, 6: 500001, 500002, 500003, 500004, 500005, 500006',
    `Between tasks: table mapped, ${between} bytes`,
    `During a long task: distances and table mapped, ${during} bytes`,
    'The long task ended with AbortError',
    `After the abort: table mapped, ${between} bytes`,
    'Nearest to rows 7, 8: 500007, 500008',
    'Uploaded in all: 64000000 bytes',
  ]);
});

test('the checker finds nothing in the Piscina example', async () => {
  const cwd = editedCopy('piscina', 'main.js', 'ROWS = 1_000_000', 'ROWS = 50_000');
  const { status, stderr } = await runNode(['main.js'], { cwd, env: { OFFLOAD_CHECK: 'strict' } });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
});
