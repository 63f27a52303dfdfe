// What to call an array in a report.
import type { ClauseOutcome, KernelArray, Operation, View } from '../types.js';
import { hostOf } from './host-bytes.js';
import { shortened } from './text.js';

export const quoted = (name: string): string => `"${shortened(name)}"`;

/** Describes an array that has no name, as in 'Float32Array(1024)'. */
function describeType(view: View, bytes: number): string {
  const { name, size } = hostOf(view).type;
  return `${name}(${Math.ceil(bytes / size)})`;
}

export const labelOfClause = ({ name, view }: ClauseOutcome): string =>
  name === undefined ? describeType(view, view.byteLength) : quoted(name);

export const labelOfArgument = (
  kernel: Operation,
  { name, parameter }: Pick<KernelArray, 'name' | 'parameter'>,
): string =>
  name === undefined ? `${parameter} of ${shortened(kernel.name ?? '')}` : quoted(name);

/**
 * Names an operation's array. If the operation is part of a launch, pass that launch's `kernel`.
 */
export function labelOf(operation: Operation, kernel?: Operation): string {
  const { name, view, bytes = 0, memoryId } = operation;
  if (name !== undefined) return quoted(name);
  const argument = kernel?.arrays?.find((array) => array.memoryId === memoryId);
  if (kernel && argument) return labelOfArgument(kernel, argument);
  return view === undefined ? 'a device array' : describeType(view, bytes);
}
