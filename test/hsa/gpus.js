import { describe } from 'vitest';
import { describeEachDevice } from '../support/devices.js';

/** For each AMD GPU under test: real ones in `test:gpu`, and the stand-in's in `test:vendor`. */
export function describeEachAmdGpu(name, body) {
  describeEachDevice(name, (device) => {
    if (device.kind === 'hsa') body(device);
    else describe.skip('needs an AMD GPU', () => {});
  });
}
