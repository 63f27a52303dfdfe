// Every algorithm agrees with plain JavaScript. The CPU device also runs the kernels for GPUs.
import { afterEach, describe, expect, test, vi } from 'vitest';
import { describeEachDevice, isFullCuda, onRealGpus } from '../support/devices.js';
import { casesFor, LENGTHS, runCase, wantsAll } from './support/cases.js';

afterEach(() => vi.unstubAllEnvs());

describeEachDevice('the algorithms', (device) => {
  // The CPU device runs the same kernels as the stand-in, so a usual run gives that only two.
  const isBrief = device.kind === 'cuda' && !isFullCuda(device) && !wantsAll && !onRealGpus;

  describe.each(device.kind === 'cpu' ? ['cpu', 'gpu'] : ['gpu'])('for a %s', (version) => {
    const cases = casesFor(version).filter(({ name }) => !isBrief || /scan|topK/.test(name));

    test.each(cases.map((each) => [each.title, each]))('%s', async (_, each) => {
      vi.stubEnv('OFFLOAD_ALGORITHMS', version);
      // The ptx engine takes seconds to compile these as vector code.
      if (version === 'gpu' && !wantsAll) vi.stubEnv('OFFLOAD_PTX_INTERPRETED', '1');
      await runCase(device, each, LENGTHS[version]);
      expect(device.stats()).toMatchObject({ mappings: 0, liveBytes: 0 });
    });
  });
});
