import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FULL_DEVICE, projectWithTarball } from './project.js';
import { JEST } from './tools.js';

const jest = (options) => `node ${options} ${JEST} --runInBand --no-cache --no-watchman`;

test('Jest with no settings runs the whole API', async () => {
  const { attempt } = await projectWithTarball();
  const { status, stderr } = await attempt(jest(''), { OFFLOAD_CHECK: '1' });
  expect(stderr).toMatch(/^Tests: +8 passed, 8 total$/m);
  expect(status).toBe(0);
});

test("strict mode fails each test that makes a mistake, in Jest's child processes", async () => {
  const { folder, attempt } = await projectWithTarball();
  cpSync(new URL('../check/programs/suite.cjs', import.meta.url), join(folder, 'suite.cjs'));
  for (const name of ['host', 'caught', 'worker']) {
    const code = `test('${name}', require('./suite.cjs').tests.${name}, 50_000);`;
    writeFileSync(join(folder, `mistake-${name}.test.js`), code);
  }
  const command = `node ${JEST} --maxWorkers=2 --no-cache --no-watchman mistake-`;
  const { status, stderr } = await attempt(command, { OFFLOAD_CHECK: 'strict' });
  expect(stderr).toMatch(/^Tests: +3 failed, 3 total$/m);
  expect(status).toBe(1);
});

test('a test sets the size of the device, on which its garbage makes room', async () => {
  const { folder, run } = await projectWithTarball();
  const code = `process.env.OFFLOAD_CPU_MEMORY = '8M';
    const { fillDevice } = require('./garbage.cjs');
    test('fills', async () => void process.stdout.write(await fillDevice()));`;
  writeFileSync(join(folder, 'garbage.test.js'), code);
  expect(await run(`${jest('')} garbage`)).toBe(FULL_DEVICE);
});

test("Jest's files share one runtime, whether they import or require it", async () => {
  const { folder, run } = await projectWithTarball();
  const files = {
    'a.test.js': "const gpu = require('gpu-offload');",
    'b.test.js': "require('gpu-offload'); jest.resetModules(); const gpu = require('gpu-offload');",
    'esm/c.test.js': "import * as gpu from 'gpu-offload';",
    'esm/d.test.js': "import * as gpu from 'gpu-offload';",
  };
  await run(`rm -r jest && mkdir esm && echo '{ "type": "module" }' > esm/package.json`);
  const visit = `test('visits', () => {
    const device = gpu.getDevice();
    device.visits = (device.visits ?? 0) + 1;
    process.stdout.write(String(device.visits));
  });`;
  for (const [name, load] of Object.entries(files)) writeFileSync(join(folder, name), load + visit);
  expect(await run(jest('--experimental-vm-modules'))).toBe('1234');
});
