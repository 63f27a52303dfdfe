// As much of the Itanium C++ name mangling as it takes to name a kernel or a device variable.

export interface SourceName {
  /** The name has its namespaces, except anonymous ones, and no template arguments: 'ns::scale'. */
  readonly name: string;
  readonly isTemplate: boolean;
  /** 'ns::scale<float, 3>', if every argument is a built-in type, an integer or a boolean. */
  readonly instance?: string;
}

export const BUILT_IN_TYPES: Partial<Record<string, string>> = {
  v: 'void',
  b: 'bool',
  c: 'char',
  a: 'signed char',
  h: 'unsigned char',
  s: 'short',
  t: 'unsigned short',
  i: 'int',
  j: 'unsigned int',
  l: 'long',
  m: 'unsigned long',
  x: 'long long',
  y: 'unsigned long long',
  f: 'float',
  d: 'double',
};

// Anonymous namespaces, and the one that NVIDIA's compilers wrap around static names.
export const UNNAMED_SCOPE = /^(_GLOBAL__N|_INTERNAL_)/;

export const isMangled = (symbol: string): boolean => symbol.startsWith('_Z');

/**
 * Demangles a symbol. One that is not mangled is its own name. Returns undefined for what a user
 * cannot ask for by name: a function's static variables, operators and virtual tables.
 */
export function sourceName(symbol: string): SourceName | undefined {
  if (!isMangled(symbol)) return { name: symbol, isTemplate: false };
  const nested = symbol[2] === 'N';
  // Mangled lengths count bytes, so use a string with one character for each byte.
  let rest = Buffer.from(symbol).toString('latin1', nested ? 3 : 2);
  const parts: string[] = [];
  for (;;) {
    // L marks internal linkage, and B a tag that is no part of the name.
    const match = /^([LB]?)([1-9]\d*)/.exec(rest);
    if (match === null || (!nested && parts.length > 0 && match[1] !== 'B')) break;
    const end = match[0].length + Number(match[2]);
    if (end > rest.length) return undefined;
    const part = Buffer.from(rest.slice(match[0].length, end), 'latin1').toString();
    if (match[1] !== 'B' && !UNNAMED_SCOPE.test(part)) parts.push(part);
    rest = rest.slice(end);
  }
  if (parts.length === 0) return undefined;
  const name = parts.join('::');
  if (rest.startsWith('I')) {
    const list = templateArguments(rest, nested);
    return { name, isTemplate: true, ...(list !== undefined && { instance: `${name}<${list}>` }) };
  }
  return nested && !rest.startsWith('E') ? undefined : { name, isTemplate: false };
}

function templateArguments(mangled: string, nested: boolean): string | undefined {
  const argument = /L([a-y])(n?)(\d+)E|([a-y])/y;
  const list: string[] = [];
  argument.lastIndex = 1;
  while (!mangled.startsWith(nested ? 'EE' : 'E', argument.lastIndex)) {
    const match = argument.exec(mangled);
    if (match === null) return undefined;
    const [whole, literalType, minus, digits] = match;
    const isLiteral = whole.startsWith('L');
    const type = BUILT_IN_TYPES[isLiteral ? literalType : whole];
    if (type === undefined || (isLiteral && /float|double/.test(type))) return undefined;
    if (!isLiteral) list.push(type);
    else if (type === 'bool') list.push(String(digits !== '0'));
    else list.push(minus ? `-${digits}` : digits);
  }
  return list.join(', ');
}
