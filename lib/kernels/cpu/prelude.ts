// The headers in native/cpu/prelude, of which a module is compiled with only those that it needs.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const fs = process.getBuiltinModule('node:fs');

export const PRELUDE_FOLDER = fileURLToPath(
  new URL('../../../native/cpu/prelude', import.meta.url),
);

/** Headers whose contents are in the prelude. */
const COVERED_HEADERS = `assert.h float.h limits.h math.h stdbool.h stddef.h stdint.h stdio.h
  stdlib.h string.h cassert cfloat climits cmath cstddef cstdint cstdio cstdlib cstring cuda.h
  cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h vector_types.h`;

/** Standard headers that CUDA has as cuda/std/NAME. */
const FORWARDED_HEADERS = 'array cstddef cstdint limits type_traits utility';

/** The text of each header that stands in for one of the C library or the CUDA toolkit. */
export function standInHeaders(): Map<string, string> {
  const forward = (name: string): [string, string] => [
    `cuda/std/${name}`,
    `#include <${name}>\nnamespace cuda { namespace std { using namespace ::std; } }\n`,
  ];
  return new Map([
    ...COVERED_HEADERS.split(/\s+/).map((name): [string, string] => [name, '']),
    ...FORWARDED_HEADERS.split(' ').map(forward),
  ]);
}

/** A header, and the words that call for it. A list of functions is read from the header itself. */
const PARTS: readonly (readonly [string, RegExp?])[] = [
  ['vectors.h', /^(?:make_)?(?:u?(?:char|short|int|long|longlong)|float|double)[1-4]$/],
  ['atomics.h', /^(?:atomic[A-Z]|__threadfence)/],
  ['math-library.h'],
];

const DEFINED_FUNCTION = /(?<=OFFLOAD_\w+\()\w+|(?<=^ *inline [\w *]+[ *])\w+(?=\()/gm;
const functionsByHeader = new Map<string, Set<string>>();

function definesFunction(header: string, word: string): boolean {
  let functions = functionsByHeader.get(header);
  if (functions === undefined) {
    const text = fs.readFileSync(join(PRELUDE_FOLDER, header), 'utf8');
    const names = text.match(DEFINED_FUNCTION) ?? [];
    functions = new Set(names.flatMap((name) => [name, `${name}f`]));
    for (const other of ['name', 'T', 'int', 'long', 'unsigned', 'float', 'double']) {
      functions.delete(other);
    }
    functionsByHeader.set(header, functions);
  }
  return functions.has(word);
}

/** The headers that declare any of `words`. */
export function headersFor(words: ReadonlySet<string>): string[] {
  const needed = PARTS.filter(([header, pattern]) =>
    [...words].some((word) => (pattern ? pattern.test(word) : definesFunction(header, word))),
  );
  return needed.map(([header]) => header);
}
