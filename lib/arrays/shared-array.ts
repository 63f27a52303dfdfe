// The plain value that share() gives, and the checks that it passes when it comes back.
import { digest } from '../base/digest.js';
import { invalidArgument, OffloadError } from '../base/errors.js';
import { MARK, markOf, SHARED } from '../base/posted.js';
import { type ArrayClass, arrayClassNamed, classNameOf } from '../memory/element-types.js';
import type { ShareId } from './shares.js';

/** A part of a shared allocation. */
export interface SharedPart extends ShareId {
  readonly device: string;
  readonly arrayClass: ArrayClass;
  /** From the start of the allocation. */
  readonly byteOffset: number;
  readonly byteLength: number;
}

const SEAL_DIGITS = 16;

/** The seal shows an edit. Anyone can compute it, so safety rests on the key and the bounds. */
const sealOf = (fields: readonly (string | number)[]): string =>
  digest(JSON.stringify(fields)).slice(0, SEAL_DIGITS);

const isWhole = (value: unknown): value is number =>
  typeof value === 'number' && Number.isSafeInteger(value) && value >= 0;

export function editedError(): OffloadError {
  return new OffloadError(
    'ERR_INVALID_ARGUMENT',
    'This shared array has been changed since share() made it. Pass it on as it is, and call ' +
      'subarray or view on the array that openShared returns.',
  );
}

export function toSharedArray(part: SharedPart): object {
  const { device, record, key, byteOffset, byteLength } = part;
  const type = classNameOf(part.arrayClass);
  const seal = sealOf([device, record, key, type, byteOffset, byteLength]);
  return { [MARK]: SHARED, device, record, key, type, byteOffset, byteLength, seal };
}

/** It reads each field once, since a getter could give another value the next time. */
export function parseSharedArray(value: unknown): SharedPart {
  if (markOf(value) !== SHARED) {
    throw invalidArgument(
      'The argument of openShared',
      "what a device array's share() gave",
      value,
    );
  }
  const fields = value as Record<string, unknown>;
  const { device, record, key, type, byteOffset, byteLength, seal } = fields;
  const isIntact =
    typeof device === 'string' &&
    typeof key === 'string' &&
    typeof type === 'string' &&
    isWhole(record) &&
    isWhole(byteOffset) &&
    isWhole(byteLength) &&
    seal === sealOf([device, record, key, type, byteOffset, byteLength]);
  if (!isIntact) throw editedError();
  const arrayClass = arrayClassNamed(type);
  if (arrayClass === undefined) throw editedError();
  const { size } = arrayClass.type;
  if (byteOffset % size !== 0 || byteLength % size !== 0) throw editedError();
  return { device, record, key, arrayClass, byteOffset, byteLength };
}
