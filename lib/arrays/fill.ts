// Sets every element of a device array to one value.
import { invalidArgument } from '../base/errors.js';
import type { CopySpec } from '../commands/writer.js';
import { poisonWordOf } from '../memory/block.js';
import { SCALARS } from '../memory/scalars.js';
import { Flag, WORDS_PER_COMMAND } from '../native/layouts/commands.js';
import { nativeMemory } from '../native/memory.js';
import { traced } from '../tools/operations.js';
import { isObserved } from '../tools/tools.js';
import { Access, type CommandEncoder } from '../transactions/encoder.js';
import type { Completion, Submission } from '../transactions/transactions.js';
import { transferOf } from './copy-parts.js';
import { DeviceArray, requireLive, type Span } from './device-array.js';

/** Drivers repeat at most 32 bits. This many bytes of a wider value are uploaded, then doubled. */
const PATTERN_BYTES = 4096;
const MOST_DOUBLINGS = 53;
const COMMAND_WORDS = (MOST_DOUBLINGS + 3) * WORDS_PER_COMMAND;

/** A command that writes all of an array clears its poison. */
export const overwriteFlagOf = ({ bytes, buffer }: Span): Flag =>
  bytes === buffer.bytes ? Flag.Overwrites : Flag.None;

/** What a fill repeats: the first `width` bytes of two 32-bit words. */
export interface Pattern {
  readonly low: number;
  readonly high: number;
  readonly width: number;
}

export function patternOf({ arrayClass: { type } }: Span, value: unknown): Pattern {
  const bytes = new DataView(new ArrayBuffer(8));
  const codec = SCALARS[type.element];
  if (!codec.write(bytes, 0, value)) {
    throw invalidArgument(`The value for a ${type.name}`, codec.expected, value);
  }
  const [low, high] = [bytes.getInt32(0, true), bytes.getInt32(4, true)];
  return { low, high, width: type.size === 8 && low === high ? 4 : type.size };
}

/** The copies that spread the first `done` bytes of a span over the rest. */
export function doublingCopies({ buffer, address, bytes }: Span, done: number): CopySpec[] {
  const poisonWord = poisonWordOf(buffer.block);
  const copies: CopySpec[] = [];
  for (; done < bytes; done *= 2) {
    copies.push({
      targetPoisonWord: poisonWord,
      target: address + done,
      sourcePoisonWord: poisonWord,
      source: address,
      bytes: Math.min(done, bytes - done),
    });
  }
  return copies;
}

export function fill(
  encoder: CommandEncoder,
  submission: Submission,
  target: unknown,
  value: unknown,
): Completion {
  const { transactions } = encoder;
  const { device, observer, writer } = transactions;
  const span = DeviceArray.spanOn(device, 'The target of fill', target);
  const { buffer, address, bytes } = span;
  const pattern = patternOf(span, value);

  const encode = (): undefined => {
    requireLive(span);
    if (bytes === 0) return;
    encoder.acquire(buffer.block, Access.Shared);
    if (isObserved()) observer.startTiming(observer.note('fill', { memoryId: buffer.block }));
    const poisonWord = poisonWordOf(buffer.block);
    const { low, width } = pattern;
    if (width === 8) uploadAndDouble(encoder, span, pattern);
    else writer.fill(overwriteFlagOf(span), poisonWord, address, bytes, low, width);
    encoder.mark(buffer.block, Access.Shared);
    if (isObserved()) observer.stopTiming();
  };
  return traced(
    'fill',
    device,
    () => ({ name: buffer.name, bytes, deviceAddress: BigInt(address) }),
    () => transactions.run(submission, COMMAND_WORDS, encode, undefined),
  );
}

function uploadAndDouble(encoder: CommandEncoder, span: Span, { low, high }: Pattern): void {
  const seedBytes = Math.min(span.bytes, PATTERN_BYTES);
  const seed = new BigInt64Array(seedBytes / 8).fill((BigInt(high) << 32n) | BigInt(low >>> 0));
  const host = { start: nativeMemory.addressOf(seed), view: seed };
  const front = { ...span, bytes: seedBytes };
  encoder.transfer(transferOf(front, host, false, Access.Shared, overwriteFlagOf(span)));
  const { writer } = encoder.transactions;
  for (const spec of doublingCopies(span, seedBytes)) writer.copy(Flag.None, spec);
}
