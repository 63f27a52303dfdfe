// Describes a cubin or PTX, and tells which NVIDIA GPUs can run it.
import type { Manifest } from './image.js';

/** NVIDIA device code for one architecture. */
export interface NvidiaCode {
  readonly form: 'cubin' | 'PTX';
  /** 86 for sm_86. */
  readonly sm: number;
  /** 'a' runs on that architecture alone, and 'f' within its family. */
  readonly suffix: '' | 'a' | 'f';
  /** Absent if the code is compressed. */
  readonly manifest: Manifest | undefined;
  /** The text of PTX that is not compressed. */
  readonly text?: string;
}

export function describeCode({ form, sm, suffix }: NvidiaCode): string {
  return `${form === 'PTX' ? 'PTX' : 'a cubin'} for sm_${String(sm)}${suffix}`;
}

/** 90 for sm_90a or compute_90. */
export function smOf(architecture: string): number {
  return Number(/^(?:sm|compute)_(\d+)/.exec(architecture)?.[1]);
}

export function runsOn(code: NvidiaCode, architecture: string): boolean {
  const device = smOf(architecture);
  if (code.suffix === 'a') return code.sm === device;
  const sameFamily = Math.floor(code.sm / 10) === Math.floor(device / 10);
  return code.sm <= device && (sameFamily || (code.form === 'PTX' && code.suffix === ''));
}
