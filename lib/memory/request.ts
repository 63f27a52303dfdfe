// The arguments that allocate, allocatePinned and allocateManaged have in common.
import { OffloadError } from '../native/errors.js';
import { checkOptions, optionalBoolean, optionalString, wholeNumber } from '../native/options.js';
import { type ArrayClass, toArrayClass } from './element-types.js';

export interface Request {
  readonly arrayClass: ArrayClass;
  readonly bytes: number;
  readonly zero: boolean;
  readonly name: string | undefined;
}

export function parseRequest(type: unknown, length: unknown, options: unknown): Request {
  const arrayClass = toArrayClass(type);
  const bytes = wholeNumber('The length', length) * arrayClass.type.size;
  const { zero, name } = checkOptions("An allocation's options", options, ['zero', 'name']);
  return {
    arrayClass,
    bytes,
    zero: optionalBoolean('zero', zero) ?? true,
    name: optionalString('name', name),
  };
}

export function hostBuffer(bytes: number): ArrayBuffer {
  try {
    return new ArrayBuffer(bytes);
  } catch (cause) {
    const message = `The host has no room for ${bytes} bytes. Copy smaller pieces.`;
    throw new OffloadError('ERR_OUT_OF_MEMORY', message, { cause });
  }
}
