// Backends, and the start and shutdown of their devices. A handle is the same in every thread.
import type { Job } from '../base/task.js';
import type { DeviceProperties } from '../types.js';
import { addon } from './addon.js';

export interface DeviceInfo extends DeviceProperties {
  readonly handle: number;
  readonly maxBlock: readonly number[];
  readonly maxGrid: readonly number[];
}

/** What the environment asks of a backend. */
export interface BackendOptions {
  /** The driver to open, or '' for the usual one. */
  readonly library: string;
  /** The container's limit on memory, as process.constrainedMemory() gives it. */
  readonly containerLimit: number;
  /** CPU only: how many devices there are. */
  readonly deviceCount: number;
  /** CPU only: the bytes of each device, or zero for all of the host's memory. */
  readonly memoryLimit: number;
  /** CPU only: whether OFFLOAD_CHECK is on, so that the checker must know its memory. */
  readonly isChecked: boolean;
}

interface Devices {
  /** The first call for a kind decides its devices, or its error, for the whole process. */
  openBackend(kind: string, options: BackendOptions): DeviceInfo[];
  /** The handles of the devices that any thread has opened. */
  openDeviceHandles(): number[];
  /**
   * Blocks while the device starts. If a shutdown is still under way, it may return with the device
   * stopped, and the caller tries again.
   */
  startDevice(device: number): void;
  /** Returns at once, and a native thread does the rest. The caller holds the device's lock. */
  beginShutdown(device: number): void;
  shutdownOver(device: number): Job<void>;
  /** The job ends once the driver has taken back everything released so far. */
  releasesDone(device: number): Job<void>;
  lossCause(device: number): Error | undefined;
  /** Whether two different devices can copy to each other without the host. */
  arePeers(device: number, other: number): boolean;
}

export const nativeDevices = addon as Devices;
