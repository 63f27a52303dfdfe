import { onTestFinished, test } from 'vitest';
import { describeEachDevice, onRealGpus } from '../support/devices.js';
import { ModelRunner } from './model/run.js';

// Starting a real GPU again takes a good part of a second.
const PROGRAMS = onRealGpus ? 6 : 45;

describeEachDevice('random programs', (device) => {
  test('over 2 to 4 racing threads give the result of lock order', async () => {
    const runner = new ModelRunner(device);
    onTestFinished(() => runner.close());
    for (let seed = 0; seed < PROGRAMS; seed++) await runner.check(seed, 2 + (seed % 3), 250);
  });
});
