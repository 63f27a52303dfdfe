// Prebuilt CPU code cannot be checked, so the check looks for something else to build.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { writeBundle } from '../../dist/images/bundle.js';
import { compile } from '../compiler/cpu/compile.js';
import { runChild, runNode } from '../support/child.js';
import { scratchFolder } from '../support/scratch.js';

const source = '__global__ void poke(char* to, int at) { to[at] = 1; }';
let image;
beforeAll(() => {
  image = compile({ source });
});

function saveBundle() {
  const path = join(scratchFolder(), 'poke.bundle');
  const architecture = process.arch === 'x64' ? 'x86_64' : 'aarch64';
  writeFileSync(path, writeBundle([{ kind: 'cpu', architecture, ...image }]));
  return path;
}

function launchPoke(...sources) {
  const program = async ({ data, getDevice, load, registerModule }) => {
    const [device, heard] = [getDevice('cpu'), []];
    (await load('node:diagnostics_channel')).subscribe('gpu-offload:check', (m) => heard.push(m));
    const images = [(await load('node:fs')).readFileSync(data.path)];
    const poke = registerModule({ images: [...images, ...data.sources] }).kernel('poke');
    await device.launch(poke, { grid: 1, block: 1 }, new Int8Array(10), 10);
    await device.shutdown();
    await device.launch(poke, { grid: 1, block: 1 }, new Int8Array(10), 9);
    return heard;
  };
  return runChild(program, {
    data: { path: saveBundle(), sources },
    env: { OFFLOAD_CHECK: '1' },
  });
}

test('with nothing else, it runs with one warning, and guards find its overruns', async () => {
  const { value, stderr } = await launchPoke();
  expect(stderr.match(/OffloadWarning: .*/g)).toEqual([
    expect.stringMatching(/cannot see inside the kernels of .*Add the source to its images/),
  ]);
  expect(value).toMatchObject([{ kind: 'overrun', array: 'to of poke' }]);
  expect(value[0].threads).toBeUndefined();
});

test('its source is built instead', async () => {
  const { value, stderr } = await launchPoke(source);
  expect(stderr).not.toContain('Warning');
  expect(value).toMatchObject([{ kind: 'overrun', threads: [{ place: 'kernel.cu:1' }] }]);
});

test('but not source that lacks one of its kernels', async () => {
  const { value, stderr } = await launchPoke('__global__ void other() {}');
  expect(stderr).toMatch(/OffloadWarning: .*source will not do instead\. .* kernel poke/);
  expect(value).toMatchObject([{ kind: 'overrun' }]);
});

test('its kernels count as writing everything', async () => {
  const { value, code } = await runChild(
    async ({ data, getDevice, load, registerModule }) => {
      const { ONE, probes } = await load('./test/check/programs/probes.js');
      const images = [(await load('node:fs')).readFileSync(data)];
      const [device, seen] = [getDevice('cpu'), new Int8Array(1)];
      const array = device.allocate(Int8Array, 10, { zero: false });
      await device.launch(registerModule({ images }).kernel('poke'), ONE, array, 3);
      await device.launch(probes(registerModule).peek, ONE, array, 3, seen);
      return seen[0];
    },
    { data: saveBundle(), env: { OFFLOAD_CHECK: 'strict' } },
  );
  expect({ value, code }).toEqual({ value: 1, code: 0 });
});

test("a released bundle's PTX is built instead, unless there is no compiler", async () => {
  const run = (env) =>
    runNode(['test/bundles/format-1.js', '1'], {
      env: { OFFLOAD_CHECK: 'strict', OFFLOAD_CPU_ENGINE: '', ...env },
    });
  const [checked, unchecked] = [await run(), await run({ PATH: '', CXX: '' })];
  expect(checked).toMatchObject({ status: 0, stderr: '' });
  expect(unchecked.stderr).toMatch(/OffloadWarning: .*its PTX will not do instead/);
  expect(unchecked.status).toBe(0);
  expect(checked.stdout.split('\n').slice(0, 4)).toEqual(unchecked.stdout.split('\n').slice(0, 4));
});
