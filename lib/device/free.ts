// Frees any of the three kinds of memory, after the deferred calls that may use it.
import { DeviceArray } from '../arrays/device-array.js';
import { freeHostArray } from '../arrays/host-arrays.js';
import { invalidArgument, OffloadError } from '../base/errors.js';
import { findHostView, type HostView } from '../memory/host-view.js';
import { flushAll } from './backlog.js';
import { type Runtime, runtimes } from './runtime.js';

export function free(runtime: Runtime, memory: unknown): void {
  if (DeviceArray.spanOf(memory)) {
    const span = DeviceArray.spanOn(runtime.device, 'What is freed', memory);
    const finish = runtime.allocations.beginFree(span);
    if (runtime.deferredCalls > 0) {
      runtime.allocations.withdraw(span);
      void runtime.inTurn(finish);
    } else finish();
    return;
  }
  const host = findHostView(memory);
  if (host === undefined) {
    throw invalidArgument(
      'What is freed',
      'from allocate, allocatePinned or allocateManaged',
      memory,
    );
  }
  // A host array is detached at once, so the calls that use it must be issued first.
  flushAll();
  if (runtimes.some(({ deferredCalls }) => deferredCalls > 0)) {
    throw new OffloadError(
      'ERR_IN_USE',
      "Deferred calls may still use this array, and a tool's callback cannot issue them. " +
        'Free it later.',
    );
  }
  freeHostArray(runtime.transactions, host, deviceThatMaps);
}

function deviceThatMaps(host: HostView): string | undefined {
  const maps = ({ state, mapper }: Runtime): boolean | undefined =>
    state.ifRunning(() => mapper.table.overlapping(host) !== 0);
  return runtimes.find(maps)?.device.id;
}
