import { beforeAll, describe, expect, test } from 'vitest';
import { startProfile } from 'gpu-offload/profile';
import { describeEachDevice } from '../support/devices.js';
import { notesAt, notesOf } from './lines.js';
import { module, N } from './programs/kernels.js';
import { wasteful } from './programs/wasteful.js';

async function findingsOf(program, device) {
  const profile = startProfile();
  try {
    await program(device);
    return profile.stop().findings;
  } finally {
    profile.stop();
  }
}

describeEachDevice('waste', (device) => {
  beforeAll(() => device.load(module));

  describe.each(Object.entries(wasteful))('%s', (title, { faulty, corrected }) => {
    test('is found at its line, with its cost and a fix', async () => {
      const findings = await findingsOf(faulty, device);
      const noteOf = ({ count, kind }) => `${count} ${kind}`;
      expect(findings.map(noteOf).sort()).toEqual(notesOf('wasteful.js', title).sort());
      for (const finding of findings) {
        expect(notesAt(finding.site)).toContain(noteOf(finding));
        expect(finding.bytes).toBe(finding.count * 4 * N);
        if (!finding.kind.endsWith('allocation')) expect(finding.time).toBeGreaterThan(0);
        expect(finding.problem).toContain(finding.array);
        expect(finding.fix).toMatch(/\w/);
      }
    });

    test('is gone once corrected', async () => {
      expect(await findingsOf(corrected, device)).toEqual([]);
    });
  });
});
