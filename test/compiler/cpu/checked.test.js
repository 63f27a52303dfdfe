// The forms of source that the cxx engine must treat specially to feed the checker.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { runChild } from '../../support/child.js';

const source = readFileSync(new URL('checked.cu', import.meta.url), 'utf8');

/** Maps each kernel to its marks. Those in a function belong to the next kernel. */
function marksIn(text) {
  const marks = new Map();
  let list = [];
  text.split('\n').forEach((line, at) => {
    const kernel = /^__global__ void (\w+)/.exec(line)?.[1];
    if (kernel) marks.set(kernel, list);
    const mark = /; +\/\/ finds (.*)/.exec(line)?.[1];
    if (mark) list.push(`${mark} at k.cu:${at + 1}`);
    if (line === '' && [...marks.values()].includes(list)) list = [];
  });
  return marks;
}

async function launchEach({ getDevice, registerModule, load, data: { source, kernels } }) {
  const found = [];
  (await load('node:diagnostics_channel')).subscribe('gpu-offload:check', (mistake) => {
    const name = mistake.array.replace(/ of \w+$/, '');
    const what = name ? `${mistake.kind} in ${name}` : mistake.kind;
    found.push(...mistake.threads.map(({ place }) => `${what} at ${place}`));
  });
  const module = registerModule({ source, name: 'k.cu' });
  const results = {};
  for (const name of kernels) {
    const out = new Int32Array(1024);
    const more = name === 'structs' ? [new Int32Array(600).fill(7)] : [];
    const shape = { grid: 1, block: 64, sharedBytes: 256 };
    // A misaligned vector may fault after it is reported.
    const launch = getDevice('cpu').launch(module.kernel(name), shape, out, ...more);
    const error = await launch.catch(({ message }) => message);
    results[name] = { found: [...new Set(found.splice(0))].sort(), out: [...out], error };
  }
  return results;
}

async function run(source, kernels, env) {
  const { value, stderr } = await runChild(launchEach, { data: { source, kernels }, env });
  expect(value, stderr).toBeDefined();
  return { results: value, stderr };
}

const marks = marksIn(source);
const silent = [...marks.keys()].filter((name) => marks.get(name).length === 0);

for (const CXX of ['g++', 'clang++']) {
  const isInstalled = spawnSync(CXX, ['--version']).status === 0;
  describe.runIf(isInstalled)(`checked code, ${isInstalled ? 'by' : 'needs'} ${CXX}`, () => {
    let checked, unchecked;
    beforeAll(async () => {
      checked = await run(source, [...marks.keys()], { CXX, OFFLOAD_CHECK: '1' });
      unchecked = await run(source, silent, { CXX, OFFLOAD_CHECK: '' });
    });

    test('keeps every check', () => {
      expect(checked.stderr).not.toContain('not checked');
    });

    test.each([...marks.keys()])('finds what is marked in %s', (name) => {
      expect(checked.results[name].found).toEqual(marks.get(name).sort());
    });

    test.each(silent)('gives what unchecked code does in %s', (name) => {
      expect(checked.results[name].error).toBeUndefined();
      expect(checked.results[name].out).toEqual(unchecked.results[name].out);
    });
  });
}

describe('a module that does not compile with every check', () => {
  const racing = (more) => `__global__ void k(int* out) { ${more} out[0] = threadIdx.x; }`;
  const check = (text, env) => run(text, ['k'], { CXX: 'g++', OFFLOAD_CHECK: '1', ...env });

  test('keeps all but those of local arrays', async () => {
    const lambda = 'static_assert([] { int a[1] = {1}; return a[0]; }());';
    const { results, stderr } = await check(racing(lambda));
    expect(stderr).toContain('The local arrays of k.cu are not checked');
    expect(results.k.found).toEqual(['race in out at k.cu:1']);
  });

  test('runs unchecked, with a warning', async () => {
    const { results, stderr } = await check(racing('__sync_fetch_and_add(out + 1, 1);'));
    expect(stderr).toContain('The kernels of k.cu are not checked');
    expect(results.k).toMatchObject({ found: [], out: { 1: 64 } });
  });

  test('shows a mistake in the source as it was written', async () => {
    const { results } = await check(racing('int a[1] = {1, 2};'));
    expect(results.k.error).toContain('too many initializers');
    expect(results.k.error).not.toContain('Guarded');
  });
});
