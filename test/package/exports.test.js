import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runNode } from '../support/child.js';
import { linkPackageInto } from '../support/package.js';
import { scratchFolder } from '../support/scratch.js';

const NAMES = [
  ...['getDevices', 'getDevice', 'getBackends', 'registerModule', 'attachTool', 'OffloadError'],
  ...['to', 'from', 'tofrom', 'alloc', 'release', 'openShared'],
];

/** Prints the functions that `offload` has, and an array that went to a device and back. */
const USE = `
  const values = Int32Array.of(1, 2);
  offload.getDevice()
    .region([offload.tofrom(values)], () => void values.fill(0))
    .then(() => {
      const names = Object.keys(offload).filter((name) => typeof offload[name] === 'function');
      console.log(JSON.stringify({ names, values: [...values] }));
    });`;

function expectWorking({ stdout, ...rest }) {
  expect(rest).toEqual({ status: 0, stderr: '' });
  expect(JSON.parse(stdout)).toEqual({ names: expect.arrayContaining(NAMES), values: [1, 2] });
}

function runInProject(name, code) {
  const cwd = scratchFolder();
  linkPackageInto(cwd);
  writeFileSync(join(cwd, name), code);
  return runNode([name], { cwd });
}

const IMPORT = `import * as offload from 'gpu-offload'; ${USE}`;
const REQUIRE = `const offload = require('gpu-offload'); ${USE}`;

test.each([
  ['import', 'main.mjs', IMPORT],
  ['require', 'main.cjs', REQUIRE],
])('a project can %s the package by name', async (_, name, code) => {
  expectWorking(await runInProject(name, code));
});

test('the package can require itself by name', async () => {
  expectWorking(await runNode(['--input-type=commonjs', '--eval', REQUIRE]));
});

test('require works where Node may not require ES modules', async () => {
  const flags = ['--no-experimental-require-module', '--input-type=commonjs'];
  expectWorking(await runNode([...flags, '--eval', REQUIRE]));
});

test('import and require give the same instance', async () => {
  const code = `import('gpu-offload').then(({ getDevice }) =>
    console.log(getDevice() === require('gpu-offload').getDevice()));`;
  expect(await runInProject('main.cjs', code)).toEqual({ status: 0, stdout: 'true\n', stderr: '' });
});

test('the main thread imports it without worker_threads, which takes a megabyte', async () => {
  const code = `await import('gpu-offload');
    const has = (name) => process.moduleLoadList.includes('NativeModule ' + name);
    console.log(has('diagnostics_channel'), has('worker_threads'));`;
  expect((await runInProject('main.mjs', code)).stdout).toBe('true false\n');
});
