// Loads images on a device. A registered module has a numbered slot for each of its images there.
// Calls that take an epoch throw ERR_STALE_HANDLE if the device has shut down since.
import type { Job } from '../base/task.js';
import { addon } from './addon.js';

export interface FunctionInfo {
  readonly handle: number;
  readonly maxThreadsPerBlock: number;
  readonly maxDynamicSharedBytes: number;
  /** Whether its code feeds the checker. */
  readonly isChecked: boolean;
  /**
   * This is present only for a kernel that no compiler has described, and only if the image or the
   * driver knows the layout.
   */
  readonly parameters?: readonly { readonly offset: number; readonly size: number }[];
}

export interface VariableInfo {
  readonly address: number;
  readonly bytes: number;
}

export type LoadKey = readonly [device: number, epoch: number, registration: number];

interface Modules {
  loadedManifests(...key: LoadKey): string[];
  /**
   * Loads an image, and looks up the symbols in `kernels`. Gives false if another thread filled the
   * slot first.
   */
  loadImage(
    ...args: [
      ...LoadKey,
      slot: number,
      image: Uint8Array,
      manifest: string,
      thread: number,
      kernels: string[],
    ]
  ): Job<boolean>;
  findFunction(
    ...args: [...LoadKey, slot: number, symbol: string, isBare: boolean]
  ): Job<FunctionInfo>;
  findVariable(...args: [...LoadKey, symbol: string]): Job<VariableInfo>;
  /**
   * Unloads the module from every device, after the work now queued. Returns the devices that had
   * it.
   */
  unloadModule(registration: number): number[];
  loadedModuleCount(device: number): number;
}

export const nativeModules = addon as Modules;
