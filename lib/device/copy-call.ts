// A copy may touch two devices, and takes its turn on both.
import { copy } from '../memory/copy.js';
import { DeviceArray } from '../memory/device-array.js';
import type { Issued, Issuer } from '../memory/transactions.js';
import { type Runtime, runtimeOf } from './runtime.js';

/** The devices besides its own that a copy touches. */
export function othersInCopy(runtime: Runtime, target: unknown, source: unknown): Runtime[] {
  const spans = [DeviceArray.spanOf(target), DeviceArray.spanOf(source)];
  const all = spans.flatMap((span) => (span ? [runtimeOf(span)] : []));
  return [...new Set(all)].filter((other) => other !== runtime);
}

export function copyCall(
  runtime: Runtime,
  issuer: Issuer,
  target: unknown,
  source: unknown,
): Issued {
  return copy({ work: runtime.work, issuer }, runtimeOf, target, source);
}
