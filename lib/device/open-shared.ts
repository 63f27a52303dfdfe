// Gives this thread a reference to an array that any thread has shared.
import { AllocatedArray } from '../arrays/allocated-array.js';
import { parseSharedArray } from '../arrays/shared-array.js';
import type { DeviceArray, SharedArray, View } from '../types.js';
import { getDevice } from './devices.js';
import { type Runtime, runtimes } from './runtime.js';

/**
 * The memory of an array's `share()`, in this thread. Each call gives a reference of its own, for
 * `free` or the garbage collector to release, and the memory goes with the last one of any thread.
 * If it has already gone, this throws `ERR_STALE_HANDLE`.
 */
export function openShared<T extends View>(shared: SharedArray<T>): DeviceArray<T> & Disposable {
  const part = parseSharedArray(shared);
  const device = getDevice(part.device);
  const runtime = runtimes.find((each) => each.device === device) as Runtime;
  runtime.issueDeferredShutdown();
  return new AllocatedArray(runtime.allocations.open(part));
}
