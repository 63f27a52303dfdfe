// Every algorithm agrees with plain JavaScript. The CPU device also runs the kernels for GPUs.
import { afterEach, describe, expect, test, vi } from 'vitest';
import { describeEachDevice, isFullCuda } from '../support/devices.js';
import { casesFor, LENGTHS, runCase, wantsAll } from './support/cases.js';

if (wantsAll) vi.setConfig({ testTimeout: 600_000 });

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

const titled = (cases) => cases.map((each) => [each.title, each]);

async function check(device, version, each, lengths) {
  vi.stubEnv('OFFLOAD_ALGORITHMS', version);
  // The ptx engine takes seconds to compile one of these as vector code.
  if (version === 'gpu' && !(wantsAll && each.isUsual)) vi.stubEnv('OFFLOAD_PTX_INTERPRETED', '1');
  await runCase(device, each, lengths);
  expect(device.stats()).toMatchObject({ mappings: 0, liveBytes: 0 });
}

describeEachDevice('the algorithms', (device) => {
  // The CPU device runs the same kernels as the stand-in, so a usual run gives that only one.
  const isBrief = device.kind === 'cuda' && !isFullCuda(device) && !wantsAll;

  describe.each(device.kind === 'cpu' ? ['cpu', 'gpu'] : ['gpu'])('for a %s', (version) => {
    const cases = casesFor(version).filter(({ name }) => !isBrief || name === 'scan');
    test.each(titled(cases))('%s', (_, each) => check(device, version, each, LENGTHS[version]));
  });

  // Only a large GPU has more pieces than a block has threads.
  if (device.kind === 'cuda' && !isFullCuda(device)) return;
  describe('in 301 pieces', () => {
    const cases = casesFor('gpu').filter(({ name, isUsual }) =>
      wantsAll ? isUsual : name === 'scan',
    );
    test.each(titled(cases))('%s', (_, each) => {
      const properties = { ...device.properties, multiprocessors: 132 };
      vi.spyOn(device, 'properties', 'get').mockReturnValue(properties);
      return check(device, 'gpu', each, [300 * 4096 + 1]);
    });
  });
});
