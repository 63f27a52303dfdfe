// Copies between device arrays: within a device, straight to a peer, or through the host.
import { Waiting } from '../commands/outcomes.js';
import { tailOf } from '../commands/ring.js';
import { type CopySpec, NO_BYTES } from '../commands/writer.js';
import {
  Contents,
  contentsOf,
  poisonWordOf,
  waitForAllUses,
  waitForLastCopy,
} from '../memory/block.js';
import { nativeDevices } from '../native/devices.js';
import { Flag, Opcode, RELAY_BYTES } from '../native/layouts/commands.js';
import { nativeMemory } from '../native/memory.js';
import { type Details, traced } from '../tools/operations.js';
import { isObserved } from '../tools/tools.js';
import { Access, type DeviceQueue } from '../transactions/encoder.js';
import type { Completion } from '../transactions/transactions.js';
import {
  accessOf,
  checkLiveUnlessFreed,
  detailsOf,
  hostBuffer,
  isOn,
  COMMAND_WORDS,
  transferOf,
} from './copy-parts.js';
import { requireLive, type Span, wrongDevice } from './device-array.js';
import { overwriteFlagOf } from './fill.js';

/** For the two sides of a copy within one device. */
export const overlap = (target: Span, source: Span): boolean =>
  Math.abs(target.address - source.address) < target.bytes;

/** `defaultQueueOf` gives this thread's default queue on another device. */
export function copyBetweenArrays(
  queue: DeviceQueue,
  defaultQueueOf: (span: Span) => DeviceQueue,
  target: Span,
  source: Span,
): Completion {
  const { device } = queue.encoder.transactions;
  const [hasTarget, hasSource] = [isOn(target, queue), isOn(source, queue)];
  if (!hasTarget && !hasSource) throw wrongDevice('The source of a copy', source, device);
  return traced('deviceCopy', device, detailsOf(target), () => {
    if (hasTarget && hasSource && !overlap(target, source))
      return copyWithin(queue, target, source);
    const from = hasSource ? queue : defaultQueueOf(source);
    const to = hasTarget ? queue : defaultQueueOf(target);
    const far = hasSource ? to : from;
    if (source.bytes !== 0 && far !== queue && arePeers(queue, far))
      return copyWithPeer(queue, far, target, source);
    return copyThroughHost(queue, to, target, from, source);
  });
}

const memoryIdsOf = (target: Span, source: Span): Details => ({
  memoryId: target.buffer.block,
  sourceMemoryId: source.buffer.block,
});

export const specOf = (target: Span, source: Span): CopySpec => ({
  targetPoisonWord: poisonWordOf(target.buffer.block),
  target: target.address,
  sourcePoisonWord: poisonWordOf(source.buffer.block),
  source: source.address,
  bytes: source.bytes,
});

function copyWithin({ encoder, submission }: DeviceQueue, target: Span, source: Span): Completion {
  const { observer, writer } = encoder.transactions;
  const [to, from] = [target.buffer.block, source.buffer.block];
  const encode = (): undefined => {
    requireLive(target);
    requireLive(source);
    if (target.bytes === 0) return;
    encoder.acquire(from, accessOf(source));
    encoder.acquire(to, accessOf(target));
    if (isObserved())
      observer.startTiming(observer.note('deviceCopy', memoryIdsOf(target, source)));
    writer.copy(overwriteFlagOf(target), specOf(target, source));
    encoder.mark(from, accessOf(source));
    encoder.mark(to, accessOf(target));
    if (isObserved()) observer.stopTiming();
  };
  return encoder.transactions.run(submission, COMMAND_WORDS, encode, undefined);
}

const arePeers = (one: DeviceQueue, other: DeviceQueue): boolean =>
  nativeDevices.arePeers(
    one.encoder.transactions.state.handle,
    other.encoder.transactions.state.handle,
  );

/**
 * The caller's queue does the copy. The far device's queue waits for it, and that wait stands for the
 * copy there: it orders later work on the far block, its free and a shutdown.
 */
function copyWithPeer(near: DeviceQueue, far: DeviceQueue, target: Span, source: Span): Completion {
  const [ours, theirs] = [near.encoder.transactions, far.encoder.transactions];
  const peerIsTarget = isOn(target, far);
  const [nearSpan, farSpan] = peerIsTarget ? [source, target] : [target, source];
  const [nearBlock, farBlock] = [nearSpan.buffer.block, farSpan.buffer.block];
  const farSubmission = { queue: far.submission.queue, waiting: Waiting.No };
  checkLiveUnlessFreed(target);
  checkLiveUnlessFreed(source);

  // A new allocation is cleared by its own device.
  const prepare = (): undefined => {
    requireLive(farSpan);
    if (contentsOf(farBlock) !== Contents.Ready) far.encoder.acquire(farBlock, Access.Shared);
  };
  void theirs.run(farSubmission, COMMAND_WORDS, prepare, undefined);

  const encode = (): void => {
    const { writer, observer } = ours;
    requireLive(target);
    requireLive(source);
    near.encoder.acquire(nearBlock, accessOf(nearSpan));
    writer.after(theirs.writer.ring, theirs.writer.start);
    (accessOf(farSpan) === Access.Shared ? waitForLastCopy : waitForAllUses)(writer, farBlock);
    if (isObserved())
      observer.startTiming(observer.note('deviceCopy', memoryIdsOf(target, source)));
    writer.copyWithPeer(
      overwriteFlagOf(target),
      specOf(target, source),
      theirs.state.handle,
      peerIsTarget,
    );
    near.encoder.mark(nearBlock, accessOf(nearSpan));
    if (isObserved()) observer.stopTiming();
    theirs.writer.afterUnpublished(writer);
    far.encoder.mark(farBlock, accessOf(farSpan));
  };
  return ours.runWithPeer(near.submission, theirs, farSubmission, COMMAND_WORDS, encode);
}

/**
 * Copies by a download and then an upload. Both take their turn in the caller's queue, which
 * reports any failure.
 */
function copyThroughHost(
  caller: DeviceQueue,
  to: DeviceQueue,
  target: Span,
  from: DeviceQueue,
  source: Span,
): Completion {
  checkLiveUnlessFreed(target);
  checkLiveUnlessFreed(source);
  const { bytes } = source;
  if (bytes === 0) return caller.encoder.transactions.fence(caller.submission);
  const relay = new DataView(hostBuffer(bytes + RELAY_BYTES));
  const host = nativeMemory.addressOf(relay);

  let previous = caller.submission.queue;
  const step = (
    { encoder, submission }: DeviceQueue,
    isLast: boolean,
    encode: () => void,
  ): Completion => {
    const before = previous;
    previous = submission.queue;
    const body = (): undefined => {
      if (before.ring !== 0) encoder.transactions.writer.after(before.ring, tailOf(before.ring));
      encode();
    };
    const waiting = isLast ? submission.waiting : Waiting.No;
    return encoder.transactions.run(
      { queue: submission.queue, waiting },
      COMMAND_WORDS,
      body,
      undefined,
    );
  };
  const half = (queue: DeviceQueue, span: Span, isDownload: boolean, flags: Flag) => (): void => {
    requireLive(span);
    const side = { start: host, view: relay };
    queue.encoder.transfer(
      transferOf(span, side, isDownload, accessOf(span), flags | Flag.Relayed),
    );
  };

  void step(from, false, half(from, source, true, Flag.Quiet));
  if (to === caller) return step(to, true, half(to, target, false, overwriteFlagOf(target)));
  void step(to, false, half(to, target, false, overwriteFlagOf(target) | Flag.Quiet));
  return step(caller, true, () => {
    const { transactions } = caller.encoder;
    const onlyTheRelay = { ...NO_BYTES, host: host + bytes };
    transactions.writer.transfer(Opcode.Download | Flag.Relayed, 0, onlyTheRelay);
    transactions.keepAlive(relay, 0);
  });
}
