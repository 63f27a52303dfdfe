// Makes the manifest of an image that comes without one, from the names of its symbols.
import type { Manifest } from './image.js';
import { sourceName } from './symbol-name.js';

// The compiler makes these symbols for string literals, the math library's tables and the like.
const COMPILERS_OWN = /^(\$|\.|__cuda|__nv_|__unnamed_|$)/;
/** How the mangled name of a function's static variable starts. */
const LOCAL_NAME = '_ZZ';

/** Gives each symbol its name in the source. A symbol that has none is its own name. */
export function manifestOf(kernels: readonly string[], variables: readonly string[]): Manifest {
  const overloads = new Map<string, string[]>();
  for (const symbol of new Set(kernels)) {
    const name = nameOf(symbol);
    overloads.set(name, [...(overloads.get(name) ?? []), symbol]);
  }
  return {
    kernels: [...overloads].flatMap(([name, symbols]) => {
      if (symbols.length === 1) return { name, symbol: symbols[0] };
      if (symbols.includes(name)) return symbols.map((symbol) => ({ name: symbol, symbol }));
      const message = `${name} is overloaded. Ask for one of its symbols: ${symbols.join(', ')}.`;
      return [
        { name, symbol: symbols[0], refusal: { code: 'ERR_INVALID_ARGUMENT', message } },
        ...symbols.map((symbol) => ({ name: symbol, symbol })),
      ];
    }),
    variables: variables
      .filter((symbol) => !COMPILERS_OWN.test(symbol) && sourceName(symbol) !== undefined)
      .map((symbol) => ({ name: nameOf(symbol), symbol })),
    ...(variables.some((symbol) => symbol.startsWith(LOCAL_NAME)) && {
      hasUnlistedVariables: true,
    }),
  };
}

function nameOf(symbol: string): string {
  const source = sourceName(symbol);
  return (source?.isTemplate ? source.instance : source?.name) ?? symbol;
}
