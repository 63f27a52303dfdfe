// What a device array becomes when it goes through postMessage, with or without share().

/** The property that tells them from other objects. No field of a C++ struct can have this name. */
export const MARK = 'gpu-offload';
export const UNSHARED = 'device array';
export const SHARED = 'shared array';

/** It calls no getter. A device array itself has the mark of its copies, and is no plain object. */
export function markOf(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Symbol.toStringTag in value) return undefined;
  return Object.getOwnPropertyDescriptor(value, MARK)?.value;
}

/** For a value that stands where a device array should: what it is, and the fix. */
export function describePosted(value: unknown): string | undefined {
  switch (markOf(value)) {
    case UNSHARED:
      return (
        'an empty copy of a device array, as postMessage makes. ' +
        'Call share() on the array, post the result, and pass that to openShared'
      );
    case SHARED:
      return 'the result of share(). Call openShared on it, and use the array that it returns';
    default:
      return undefined;
  }
}
