// The check of kernels on the CPU device. Each checked launch has a ticket, which says what only
// JavaScript knows of it, and carries its report back.
import { addon } from './addon.js';

export interface NamedRange {
  /** As findings show it. */
  readonly label: string;
  readonly address: number;
  readonly bytes: number;
}

export interface Terms {
  readonly kernel: string;
  readonly arguments: readonly NamedRange[];
  readonly mostShadowBytes: number;
  /** Whether a launch with findings fails. */
  readonly isStrict: boolean;
}

/** What one of a kernel's threads did. */
export interface ThreadAct {
  readonly role: string;
  /** Such as 'sum.cu:7'. It is empty if the code has no line information. */
  readonly place: string;
  readonly block: readonly [x: number, y: number, z: number];
  readonly thread: readonly [x: number, y: number, z: number];
}

export interface Finding {
  readonly kind:
    | 'race'
    | 'overrun'
    | 'use after free'
    | 'uninitialized read'
    | 'misaligned access'
    | 'divergent barrier';
  readonly array: string;
  readonly problem: string;
  readonly fix: string;
  readonly threads: readonly ThreadAct[];
}

interface Check {
  openTicket(terms: Terms, thread: number): number;
  /** Call it once the launch is over. `omitted` counts the findings that are left out. */
  closeTicket(ticket: number): { findings: Finding[]; omitted: number };

  /** Whether the checker knows the device's memory. Every thread must then keep it informed. */
  isDeviceChecked(device: number): boolean;
  /**
   * Call it for a block that leaves the pool. If the block was used before, this may store a new
   * address for it, so that a stale pointer still shows as one.
   */
  renewBlock(device: number, bytes: number, addressWord: number): void;
  /** Says what a block now holds. The launches that are already queued do not see it. */
  describeArray(array: NamedRange, isUnwritten: boolean): void;
  /** These two take any address in the block. */
  setFreed(address: number, isFreed: boolean): void;
  exposeArray(address: number): void;

  /** Makes the exit status other than zero, from any thread. */
  failProcess(): void;
  /** Keeps a status that is not zero from being replaced. Returns whether the process has failed. */
  noteExitStatus(status: number): boolean;
}

export const nativeCheck = addon as Check;
