// Allocates a device array and copies a view to it, in one turn.
import { AllocatedArray } from '../arrays/allocated-array.js';
import { copyFromHost } from '../arrays/copy.js';
import type { Span } from '../arrays/device-array.js';
import { hasCode } from '../base/errors.js';
import { checkOptions, optionalString } from '../base/options.js';
import { arrayClassOf } from '../memory/element-types.js';
import { type HostView, toHostView } from '../memory/host-view.js';
import type { Completion } from '../transactions/transactions.js';
import type { View } from '../types.js';
import { rejection, type Runtime } from './runtime.js';

export function upload<T extends View>(
  runtime: Runtime,
  view: unknown,
  options: unknown,
): Promise<AllocatedArray<T>> {
  try {
    const given = checkOptions("An upload's options", options, ['name']);
    const name = optionalString('name', given.name);
    const host = toHostView('What is uploaded', view).require(name);
    return runtime.inTurn(() => issue(runtime, host, name));
  } catch (error) {
    return rejection(error);
  }
}

/** The copy is queued before this first yields, so later calls come after it. */
async function issue<T extends View>(
  runtime: Runtime,
  host: HostView,
  name: string | undefined,
): Promise<AllocatedArray<T>> {
  const { span, copied } = allocateAndCopy(runtime, host, name);
  try {
    await copied;
  } catch (error) {
    runtime.allocations.discard(span);
    throw error;
  }
  return new AllocatedArray(span);
}

function allocateAndCopy(
  { allocations, encoder, awaited }: Runtime,
  host: HostView,
  name: string | undefined,
): { span: Span; copied: Completion } {
  const arrayClass = arrayClassOf(host.view);
  for (;;) {
    const { bytes } = host.require(name);
    const span = allocations.allocate({ arrayClass, bytes, zero: false, name }, awaited.queue.ring);
    try {
      return { span, copied: copyFromHost({ encoder, submission: awaited }, span, host) };
    } catch (error) {
      allocations.discard(span);
      // If a shutdown came between the two steps and took the memory, the call starts again.
      if (!hasCode(error, 'ERR_STALE_HANDLE')) throw error;
    }
  }
}
