// The file that nvcc compiles: the user's source, between a prelude and a list of names.
import type { Source } from '../../compiler.js';
import { withLineDirective } from '../../gpu/includes.js';
import { probeSource } from '../../signatures/probe.js';

/** These give what NVRTC has with no #include. */
const C_HEADERS = 'cfloat climits cmath cstddef cstdint cstdio cstdlib cstring';

const LIST = '__offload_names';
const LIST_IN_PTX = new RegExp(String.raw`^[^\n]*\b${LIST}\[\d+\] = \{(.*)\};$`, 'm');

/** The log blames a name expression on this file, at the line of its place in the list. */
export const NAMES_FILE = '<names>';

/**
 * nvcc has no name expressions. So they fill an array, which has them instantiated, and whose
 * initializer in the PTX spells out their symbols.
 */
export function programFor(
  source: Source,
  expressions: readonly string[],
  hasPrelude: boolean,
): string {
  const headers = hasPrelude ? C_HEADERS.split(' ') : [];
  return [
    ...headers.map((name) => `#include <${name}>`),
    // nvcc would pass a -D through a shell, and cut it at each comma.
    ...Object.entries(source.defines).map(([name, value]) => `#define ${name} ${value}\n`),
    ...(hasPrelude ? ['#include <cassert>'] : []),
    withLineDirective(source.fileName, source.text),
    withLineDirective('<built-in>', probeSource()),
    `__device__ const void* ${LIST}[] = {`,
    withLineDirective(NAMES_FILE, expressions.map((each) => `(const void*)${each},`).join('\n')),
    '0};\n',
  ].join('\n');
}

/** Takes the array out of the PTX, and gives the symbol of each name expression. */
export function takeNames(ptx: string): { text: string; loweredNames: string[] } {
  const loweredNames = LIST_IN_PTX.exec(ptx)?.[1].split(/,\s*/).slice(0, -1) ?? [];
  return { text: ptx.replace(LIST_IN_PTX, ''), loweredNames };
}
