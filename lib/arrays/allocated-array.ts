// A device array that its user frees: one from allocate, upload or openShared.
import { hasCode } from '../base/errors.js';
import type { View } from '../types.js';
import { DeviceArray } from './device-array.js';

export class AllocatedArray<T extends View> extends DeviceArray<T> implements Disposable {
  [Symbol.dispose](): void {
    try {
      this.device.free(this);
    } catch (error) {
      if (!hasCode(error, 'ERR_STALE_HANDLE')) throw error;
    }
  }
}
