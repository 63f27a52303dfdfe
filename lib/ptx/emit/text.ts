// Small pieces of C++.
import type { Width } from '../ir.js';

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

export function literal(value: bigint, width: Width): string {
  // A predicate is a mask of lanes.
  if (width === 1) return value === 0n ? '0u' : '~0u';
  return `${BigInt.asUintN(width, value)}${width === 64 ? 'ull' : 'u'}`;
}

/** The mask of so many lanes. */
export const allLanes = (lanes: number): string => `0x${(2 ** lanes - 1).toString(16)}u`;

/** A string literal. Nothing in the text can end it. */
export function quote(text: string | Uint8Array): string {
  const escape = (character: string): string =>
    `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
  const bytes = Buffer.from(text).toString('latin1');
  return `"${bytes.replace(/[^\w .,:()/<>-]/g, escape)}"`;
}
