// The copy call: its checks, and copies between a device array and a host array.
import { invalidArgument, OffloadError } from '../base/errors.js';
import { areCompatible, type ElementType } from '../memory/element-types.js';
import { findHostView, HostView } from '../memory/host-view.js';
import { traced } from '../tools/operations.js';
import { Access, type DeviceQueue, sharingOf, type Transfer } from '../transactions/encoder.js';
import type { Completion } from '../transactions/transactions.js';
import type { View } from '../types.js';
import {
  accessOf,
  checkLiveUnlessFreed,
  detailsOf,
  hostBuffer,
  isOn,
  COMMAND_WORDS,
  transferOf,
} from './copy-parts.js';
import { DeviceArray, requireLive, type Span, wrongDevice } from './device-array.js';
import { copyBetweenArrays } from './device-copy.js';
import { overwriteFlagOf } from './fill.js';

export type Side = Span | HostView;

const typeOf = (side: Side): ElementType =>
  side instanceof HostView ? side.type : side.arrayClass.type;

function toSide(what: string, value: unknown): Side {
  const side = DeviceArray.spanOf(value) ?? findHostView(value)?.require();
  if (side === undefined) throw invalidArgument(what, 'a device array or a typed array', value);
  return side;
}

function refuse(reason: string): OffloadError {
  return new OffloadError('ERR_INVALID_ARGUMENT', `The target and source of a copy ${reason}.`);
}

function checkMatch(target: Side, source: Side): void {
  if (target.bytes !== source.bytes) {
    throw refuse(
      `must have the same byte length, but have ${target.bytes} and ${source.bytes}. Use subarray`,
    );
  }
  const [to, from] = [typeOf(target), typeOf(source)];
  if (!areCompatible(to, from)) {
    throw refuse(
      `must have the same element type, but are ${to.name} and ${from.name}. ` +
        'To copy the bits, make one side a Uint8Array',
    );
  }
}

/** Checks the arguments of a copy, and returns its target and its source. */
export function sidesOf(targetValue: unknown, sourceValue: unknown): [Side, Side] {
  const target = toSide('The target of a copy', targetValue);
  const source = toSide('The source of a copy', sourceValue);
  checkMatch(target, source);
  if (target instanceof HostView && source instanceof HostView) {
    throw refuse('are both on the host. Use target.set(source)');
  }
  return [target, source];
}

/** `defaultQueueOf` gives this thread's default queue on another device. */
export function copy(
  queue: DeviceQueue,
  defaultQueueOf: (span: Span) => DeviceQueue,
  targetValue: unknown,
  sourceValue: unknown,
): Completion {
  const [target, source] = sidesOf(targetValue, sourceValue);
  if (target instanceof HostView) {
    return transfer(queue, source as Span, accessOf(source as Span), target, true);
  }
  if (source instanceof HostView) return copyFromHost(queue, target, source);
  return copyBetweenArrays(queue, defaultQueueOf, target, source);
}

export const copyFromHost = (queue: DeviceQueue, target: Span, source: HostView): Completion =>
  transfer(queue, target, accessOf(target), source, false);

/** Downloads into a new array, after all work already queued on the memory. */
export async function read(queue: DeviceQueue, span: Span): Promise<View> {
  checkLiveUnlessFreed(span);
  const view = span.arrayClass.wrap(hostBuffer(span.bytes));
  await transfer(queue, span, Access.Exclusive, new HostView(view), true);
  return view;
}

export function wholeTransfer(
  span: Span,
  access: Access,
  host: HostView,
  isDownload: boolean,
): Transfer {
  const flags = isDownload ? sharingOf(host, true) : overwriteFlagOf(span);
  return transferOf(span, host, isDownload, access, flags);
}

function transfer(
  queue: DeviceQueue,
  span: Span,
  access: Access,
  host: HostView,
  isDownload: boolean,
): Completion {
  const { encoder, submission } = queue;
  const { device } = encoder.transactions;
  if (!isOn(span, queue)) throw wrongDevice('One side of this copy', span, device);
  const encode = (): undefined => {
    requireLive(span);
    if (host.require().isEmpty) return;
    encoder.transfer(wholeTransfer(span, access, host, isDownload));
  };
  return traced(
    isDownload ? 'download' : 'upload',
    device,
    () => ({ ...detailsOf(span)(), hostAddress: BigInt(host.start) }),
    () => encoder.transactions.run(submission, COMMAND_WORDS, encode, undefined),
  );
}
