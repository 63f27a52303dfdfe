// Recovers a variable's name in the source from its symbol.

/** What may follow a local name, to tell it from others of the same function. */
const DISCRIMINATOR = /^(?:_\d|__\d+_)?(?:_?\$.*)?$/;
const MOST_CHARACTERS = 4096;

/** `_ZZ6matmulPfE4tile` ends with a variable of the function matmul. */
function localName(symbol: string): string | undefined {
  for (const { 0: prefix, 1: length, index } of symbol.matchAll(/E(\d+)/g)) {
    const [start, end] = [index + prefix.length, index + prefix.length + Number(length)];
    if (end <= symbol.length && DISCRIMINATOR.test(symbol.slice(end)))
      return symbol.slice(start, end);
  }
  return undefined;
}

/** `_ZN5space4tileE` lists the namespaces, and then the variable. */
function lastName(symbol: string): string | undefined {
  let name: string | undefined;
  const next = /(?:^_ZN?)?L?(\d+)/y;
  for (let found = next.exec(symbol); found; found = next.exec(symbol)) {
    name = symbol.slice(next.lastIndex, (next.lastIndex += Number(found[1])));
  }
  return name;
}

export function sourceName(symbol: string): string {
  if (!symbol.startsWith('_Z') || symbol.length > MOST_CHARACTERS) return symbol;
  return (symbol.startsWith('_ZZ') ? localName(symbol) : lastName(symbol)) ?? symbol;
}
