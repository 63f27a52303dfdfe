// The other tests are only as strict as the stand-in, so each kind of mistake is tried on it here.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { makeImage, standInEnv } from './cuda-stand-in.js';

const library = standInEnv.OFFLOAD_CUDA_LIBRARY;
const misuse = (...args) =>
  spawnSync(join(dirname(library), 'misuse'), [library, ...args], { encoding: 'utf8' });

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

describe('with a graph,', () => {
  const SOURCE = `
    extern "C" __global__ void put(int* x, int value) { *x = value; }
    extern "C" __global__ void hold(volatile int* flag) { while (*flag == 0) __nanosleep(1000); }
    struct Large { char bytes[4097]; };
    extern "C" __global__ void large(Large) {}`;
  let image;

  beforeAll(async () => {
    Object.assign(process.env, standInEnv);
    image = join(mkdtempSync(join(tmpdir(), 'offload-test-')), 'image');
    writeFileSync(image, await makeImage(SOURCE));
  });
  afterAll(() => rmSync(dirname(image), { recursive: true }));

  test.each([
    ['chained', 'a node runs after its dependency', '2'],
    ['unchained', 'nodes with no order run backwards', '1'],
    ['late-argument', "a kernel's arguments are copied during the call", '1'],
    ['late-fill', "so are a fill's values", '1'],
    ['late-node', 'an executable does not follow its graph', '1'],
  ])('%s: %s', (use, _, stdout) => {
    expect(misuse(use, image)).toMatchObject({ status: 0, stderr: '', stdout });
  });

  test("a launch waits for the executable's last, and on another stream that fails the process", () => {
    expect(misuse('two-streams', image)).toMatchObject({
      status: 70,
      stderr: expect.stringContaining("waits for another stream's launch"),
      stdout: 'waits for 7',
    });
  });

  test.each([
    ['two-threads', 'two threads use one graph object'],
    ['old-add', 'cuGraphAddKernelNode: this name has an older ABI'],
    ['old-instantiate', 'cuGraphInstantiate: this name has an older ABI'],
    ['graph-flags', 'the flags must be zero'],
    ['node-context', 'wrong context'],
    ['foreign-node', 'not a node of this graph'],
    ['repeated-node', 'a dependency is given twice'],
    ['host-side', 'host memory in a graph'],
    ['host-address', 'host memory given as device memory'],
    ['reserved', 'a reserved field is set'],
    ['short-pitch', 'the pitch is out of range'],
    ['no-layers', 'zero bytes'],
    ['overlap', 'ranges overlap'],
    ['long-row', 'longer than the greatest pitch'],
    ['wide-element', 'not 1, 2 or 4 bytes wide'],
    ['wide-value', 'the value is too wide'],
    ['misaligned', 'not aligned to its element'],
    ['both-forms', 'both kinds of arguments'],
    ['no-opt-in', 'too much shared memory'],
    ['large-arguments', 'over 4 KiB of arguments'],
    ['freed-node', 'use after free'],
    ['freed-argument', 'cuGraphLaunch: use after free'],
    ['early-free', 'device went before an executable'],
    ['early-unload', 'module went before an executable'],
    ['early-destroy', 'the executable went before its launch was done'],
    ['dead-graph', 'dead handle: no such graph'],
    ['dead-executable', 'dead handle: no such executable'],
    ['graph-leak', 'leak: graph'],
    ['graph-leak', 'leak: executable'],
  ])('%s fails the process: %s', (mistake, message) => {
    const { status, stderr } = misuse(mistake, image);
    expect(stderr).toContain(message);
    expect(status).toBe(70);
  });
});
