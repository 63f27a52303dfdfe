import { expect, test } from 'vitest';
import { describeEachDevice } from '../support/devices.js';
import { terminateWorkers } from './terminate.js';

describeEachDevice('workers terminated at random moments', (device) => {
  test("leave the survivor's data right, and stats() where it began", async () => {
    await expect(terminateWorkers(device, 10, 1)).resolves.toBeUndefined();
  });
});
