// Tells workers, and other copies of the package, of the profile that they should join.
import { nodeThreadId } from '../shared/thread.js';

/** The number is the version of the profile's layout. */
const KEY = 'gpu-offload profile 1';

export function announceProfile(profile: object | undefined): void {
  process.getBuiltinModule('node:worker_threads').setEnvironmentData(KEY, profile);
  Reflect.set(process, Symbol.for(KEY), profile);
}

/** The main thread inherits nothing, so it does without worker_threads, which takes a megabyte. */
export function runningProfile(): unknown {
  return nodeThreadId === 0
    ? Reflect.get(process, Symbol.for(KEY))
    : process.getBuiltinModule('node:worker_threads').getEnvironmentData(KEY);
}
