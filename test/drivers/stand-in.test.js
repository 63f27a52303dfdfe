// The other tests are only as strict as the stand-in, so each kind of mistake is tried on it here.
import { spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { standInEnv } from './cuda-stand-in.js';

const library = standInEnv.OFFLOAD_CUDA_LIBRARY;
const misuse = (mistake) =>
  spawnSync(join(dirname(library), 'misuse'), [library, mistake], { encoding: 'utf8' });

test('right calls pass, and fresh memory holds garbage', () => {
  expect(misuse('none')).toMatchObject({ status: 0, stderr: '', stdout: String(0xa5) });
});

test.each([
  ['no-context', 'wrong context'],
  ['other-context', 'wrong context'],
  ['wrong-free', 'wrong kind of free for pinned memory'],
  ['double-free', 'double free'],
  ['use-after-free', 'use after free'],
  ['dead-stream', 'dead handle'],
  ['null-stream', 'the null stream'],
  ['overrun', 'overruns its block'],
  ['partly-pinned', 'only partly pinned'],
  ['leak', 'leak: device'],
])('%s fails the process', (mistake, message) => {
  const { status, stderr } = misuse(mistake);
  expect(stderr).toContain(message);
  expect(status).toBe(70);
});

test.each([
  ['touch-device', 'the host touched device memory'],
  ['touch-freed', 'the host touched freed memory'],
])('%s ends the process', (mistake, message) => {
  const { signal, stderr } = misuse(mistake);
  expect(stderr).toContain(message);
  expect(signal).toBe('SIGSEGV');
});
