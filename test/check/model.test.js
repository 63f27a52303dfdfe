import { expect, test } from 'vitest';
import { runNode } from '../support/child.js';

test('the checker finds the races that a plain model does in random programs, and no others', async () => {
  const { status, stdout, stderr } = await runNode(['test/check/model/run.js', '1', '6'], {
    env: { OFFLOAD_CHECK: 'strict' },
  });
  // Strict mode fails the process for the races that were meant to be there.
  expect(status, stderr).toBe(1);
  for (const { racy, missed, invented } of Object.values(JSON.parse(stdout))) {
    expect(racy).toBeGreaterThan(5);
    expect({ missed, invented }).toEqual({ missed: [], invented: [] });
  }
});
