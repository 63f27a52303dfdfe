// What to call an array in a report.
import type { KernelArray, Operation } from '../types.js';
import { describeType } from './host-bytes.js';
import { shortened } from './text.js';

export const quoted = (name: string): string => `"${shortened(name)}"`;

export const labelOfArgument = (kernel: Operation, { name, parameter }: KernelArray): string =>
  name === undefined ? `${parameter} of ${shortened(kernel.name ?? '')}` : quoted(name);

/** `kernel` is the one of the same launch, if there is one. */
export function labelOf(operation: Operation, kernel?: Operation): string {
  const { name, view, bytes = 0, memoryId } = operation;
  if (name !== undefined) return quoted(name);
  const argument = kernel?.arrays?.find((array) => array.memoryId === memoryId);
  if (kernel && argument) return labelOfArgument(kernel, argument);
  return view === undefined ? 'a device array' : describeType(view, bytes);
}
