// Runs the table of instructions. On a real GPU, it is the references that are on trial.
import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { describeEachDevice, isFullCuda } from '../../support/devices.js';
import { NVCC } from '../../support/nvidia-compilers.js';
import { scratchFolder } from '../../support/scratch.js';
import { PARTS } from './table/index.js';
import { dataFor, mistakesIn, moduleText, run } from './table/kernels.js';

const rows = 1024;

describeEachDevice('Each instruction gives what the manual says', (device) => {
  test.for(PARTS)('$name', async ({ sm, kernels }, { skip }) => {
    if (device.kind !== 'cpu') {
      skip(!isFullCuda(device), 'this device runs no real PTX');
      skip(parseInt(device.properties.architecture.slice(3)) < sm, `this needs sm_${sm}`);
    }
    const data = kernels.map((kernel) => dataFor(kernel, { rows }));
    const [varying, uniform] = await Promise.all(
      [false, true].map((isUniform) => run(device, kernels, data, sm, { rows, isUniform })),
    );
    const mistakes = kernels.flatMap((kernel, at) =>
      mistakesIn(kernel, data[at], { varying: varying[at], uniform: uniform[at] }),
    );
    expect(mistakes).toEqual([]);
  });
});

const PTXAS = [dirname(NVCC), ...process.env.PATH.split(':'), '/usr/local/cuda/bin']
  .map((folder) => join(folder, 'ptxas'))
  .find((path) => existsSync(path));

describe('The table is legal PTX', () => {
  test.for(PARTS)('$name', ({ sm, kernels }, { skip }) => {
    skip(PTXAS === undefined, 'ptxas is not installed');
    const text = moduleText(kernels, sm, { rows });
    const file = join(scratchFolder(), 'table.ptx');
    writeFileSync(file, text);
    const { status, stderr } = spawnSync(
      PTXAS,
      ['-O0', `-arch=sm_${sm}`, '-o', `${file}.cubin`, file],
      { encoding: 'utf8' },
    );
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  });
});
