import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Int32, Table, tableToIPC, vectorFromArray } from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { getDevice } from 'gpu-offload';
import { groupBy } from '../../examples/group-by/group-by.js';
import { COMMAND } from '../cli/command.js';
import { runNode } from '../support/child.js';
import { scratchFolder } from '../support/scratch.js';
import { expectNoFindings, mainOf } from './run-example.js';

const sales = new Table({
  city: vectorFromArray(['Oslo', 'Lima', null, 'Oslo', 'Rome', 'Lima', 'Oslo']),
  cents: vectorFromArray([2 ** 31 - 1, -5, 1, 2 ** 31 - 1, null, -7, 3], new Int32()),
});

// It has no kernel of its own, and test/algorithms covers the ptx engine with fewer compiles.
describe.skipIf(process.env.OFFLOAD_CPU_ENGINE === 'ptx')('the group-by example', () => {
  test('takes chunks and nulls, and frees what it allocates', async () => {
    const device = getDevice('cpu');
    const table = sales.slice(0, 3).concat(sales.slice(3));
    expect(await groupBy(device, table.getChild('city'), table.getChild('cents'))).toEqual([
      { key: 'Oslo', count: 3, sum: 2 ** 32 + 1, max: 2 ** 31 - 1 },
      { key: 'Lima', count: 2, sum: -12, max: -5 },
    ]);
    expect(device.stats().liveBytes).toBe(0);
  });

  test('agrees with its own loop with no waste, and says which columns a file has', async () => {
    const profiled = await runNode([COMMAND, 'profile', mainOf('group-by')]);
    expectNoFindings(profiled, 'reduceRuns');
    expect(profiled.stdout).toMatch(
      /'Accra'[^]*100000 rows make 6 groups on cpu:0, as in JavaScript/,
    );

    const path = join(scratchFolder(), 'sales.arrow');
    writeFileSync(path, tableToIPC(sales, 'file'));
    expect(await runNode([mainOf('group-by'), path, 'city', 'euros'])).toMatchObject({
      status: 1,
      stderr: 'There is no column euros, only: city, cents.\n',
    });
  });
});
