// Tells workers, and other copies of the package, of the profile that they should join.
import { nodeThreadId } from '../shared/thread.js';

/** The number is the version of the profile's layout. */
const KEY = 'gpu-offload profile 1';

export function announceProfile(profile: object | undefined): void {
  process.getBuiltinModule('node:worker_threads').setEnvironmentData(KEY, profile);
}

export function runningProfile(): unknown {
  return process.getBuiltinModule('node:worker_threads').getEnvironmentData(KEY);
}

/** Node lists the modules that it has loaded. Without such a list, as in Bun, any may have been. */
function mayHaveLoaded(name: string): boolean {
  const { moduleLoadList = [] } = process as { moduleLoadList?: string[] };
  const isListed = (each: string): boolean => moduleLoadList.includes(`NativeModule ${each}`);
  return isListed(name) || !isListed('fs');
}

/**
 * The running profile, found if possible without worker_threads, which takes a megabyte. The main thread
 * inherits no profile, so it has one only if a copy of the package loaded that module to announce it.
 */
export function profileAtImport(): unknown {
  return nodeThreadId !== 0 || mayHaveLoaded('worker_threads') ? runningProfile() : undefined;
}
