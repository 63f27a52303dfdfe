// Finds kernels and variables, by the names that users give, in the manifests of a loaded module.
import { OffloadError } from '../base/errors.js';
import type { KernelEntry, Manifest } from './image.js';

const MOST_LISTED = 20;

export const isTemplateInstance = (name: string): boolean => name.includes('<');

/** Drops a leading `::`, and the spaces that do not separate two words. */
const compact = (name: string): string => name.replace(/\s*([^\w\s])\s*/g, '$1').replace(/^::/, '');

export const isSameName = (one: string, other: string): boolean => compact(one) === compact(other);

export interface FoundKernel {
  readonly entry: KernelEntry;
  /** Which of the module's images has it. */
  readonly slot: number;
}

export function findKernel(manifests: readonly Manifest[], name: string): FoundKernel | undefined {
  for (const [slot, { kernels }] of manifests.entries()) {
    const entry =
      kernels.find((each) => isSameName(each.name, name)) ??
      kernels.find((each) => (each.ptxSymbol ?? each.symbol) === name);
    if (entry !== undefined) return { entry, slot };
  }
  return undefined;
}

export function variableSymbol({ variables }: Manifest, name: string): string | undefined {
  return variables.find((each) => isSameName(each.name, name) || each.ptxSymbol === name)?.symbol;
}

type Named = 'kernel' | 'variable' | 'struct';

function hintFor(what: Named, name: string): string {
  if (what === 'struct') {
    return 'A struct is known only if a kernel takes it, or a pointer to it, directly or within another. A bare image or an older bundle has none.';
  }
  if (what === 'variable') return 'A variable is __device__ or __constant__.';
  return isTemplateInstance(name)
    ? `Precompiled code has only the instances that it was built with, as by --kernel '${name}'.`
    : "Check the spelling. A kernel is __global__, and a template needs its arguments, as in 'scale<float>'.";
}

export function symbolNotFound(
  what: Named,
  name: string,
  label: string,
  known: readonly { name: string }[],
): OffloadError {
  const names = [...new Set(known.map((each) => each.name))];
  if (names.length > MOST_LISTED) names.splice(MOST_LISTED, Infinity, '…');
  return new OffloadError(
    'ERR_SYMBOL_NOT_FOUND',
    `There is no ${what} "${name}" in ${label}, which has ${names.join(', ') || 'none'}. ${hintFor(what, name)}`,
  );
}

/** `complaint` is the compiler's own error message. */
export function noSuchInstance(fileName: string, name: string, complaint: string): OffloadError {
  return new OffloadError(
    'ERR_SYMBOL_NOT_FOUND',
    `${fileName} has no kernel ${name}: ${complaint}. Check its name and template arguments.`,
  );
}
