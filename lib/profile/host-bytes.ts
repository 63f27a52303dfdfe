// The host's side of an operation.
import { type HostView, toHostView } from '../memory/host-view.js';
import type { View } from '../types.js';

export interface Range {
  readonly start: number;
  readonly end: number;
}

export const EVERYTHING: Range = { start: 0, end: Infinity };

export const overlap = (a: Range, b: Range): boolean => a.start < b.end && b.start < a.end;
export const covers = (outer: Range, inner: Range): boolean =>
  outer.start <= inner.start && inner.end <= outer.end;

/** It runs no getter of the user's, so it is safe under a lock. */
export const hostOf = (view: View): HostView => toHostView('A view', view);

/** `length` bytes from the start of a view, and on into its buffer. None once that is detached. */
export function bytesFrom(view: View, length: number): Uint8Array {
  const host = hostOf(view);
  return host.refresh() ? new Uint8Array(host.buffer, host.byteOffset, length) : new Uint8Array();
}

/** For an array with no name: 'Float32Array(1024)'. */
export function describeType(view: View, bytes: number): string {
  const { name, size } = hostOf(view).type;
  return `${name}(${Math.ceil(bytes / size)})`;
}

const mix = (state: number, word: number): number => {
  const product = Math.imul(state ^ word, 0x9e3779b1);
  return (product << 13) | (product >>> 19);
};

/**
 * A 53-bit hash. Four independent lanes make it about as fast as reading the bytes, and each lane
 * passes on any change to one of its words.
 */
export function fingerprint(bytes: Uint8Array): number {
  const data = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const lanes = Int32Array.of(1, 2, 3, bytes.length);
  const whole = bytes.length - (bytes.length % 16);
  // In pieces, so that the loop is compiled early in the first large array.
  for (let at = 0; at < whole; at += 4096) mixWords(lanes, data, at, Math.min(at + 4096, whole));
  for (let at = whole; at < bytes.length; at++) lanes[at & 3] = mix(lanes[at & 3], bytes[at]);
  const low = lanes.reduce(mix, 0) >>> 0;
  return (lanes.reduceRight(mix, 0) >>> 11) * 2 ** 32 + low;
}

function mixWords(lanes: Int32Array, data: DataView, start: number, end: number): void {
  let a = lanes[0];
  let b = lanes[1];
  let c = lanes[2];
  let d = lanes[3];
  for (let at = start; at < end; at += 16) {
    a = mix(a, data.getInt32(at, true));
    b = mix(b, data.getInt32(at + 4, true));
    c = mix(c, data.getInt32(at + 8, true));
    d = mix(d, data.getInt32(at + 12, true));
  }
  lanes[0] = a;
  lanes[1] = b;
  lanes[2] = c;
  lanes[3] = d;
}
