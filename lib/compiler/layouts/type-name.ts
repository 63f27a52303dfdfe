// Demangles a type's name. Debug information spells names differently on each compiler, and
// NVIDIA's leaves out namespaces, but all of them mangle alike.
import { BUILT_IN_TYPES, UNNAMED_SCOPE } from '../../images/symbol-name.js';
import { KNOWN_TYPES } from '../signatures/known-types.js';

const OTHER_TYPES: Partial<Record<string, string>> = {
  w: 'wchar_t',
  e: 'long double',
  n: '__int128',
  o: 'unsigned __int128',
  g: '__float128',
  Ds: 'char16_t',
  Di: 'char32_t',
  Du: 'char8_t',
  Dn: 'std::nullptr_t',
  DF16_: '_Float16',
};
/** The inline namespaces of the standard libraries, which their users never write. */
const VERSION_SCOPE = /^__(?:\d+|cxx11)$/;
/** Substitutions let a short symbol stand for a name of any length. */
const MOST_CHARACTERS = 1000;

const within = (scope: string, name: string): string => [scope, name].filter(Boolean).join('::');

/** HIP's vectors are typedefs of one template, which are given their CUDA names. */
function instanceOf(template: string, list: readonly string[]): string {
  const stem = list.at(0)?.replace('unsigned ', 'u').replaceAll(' ', '');
  const vector = KNOWN_TYPES.find(({ name }) => name === `${stem ?? ''}${list.at(1) ?? ''}`);
  if (template === 'HIP_vector_type' && vector) return vector.name;
  return `${template}<${list.join(', ')}>`;
}

/** Each method throws a RangeError at a form that it does not know. */
class Demangler {
  /** Mangled lengths count bytes, so this has one character for each byte. */
  #rest: string;
  readonly #substitutions: string[] = [];
  /** The template arguments that were read last. */
  lastList: string[] = [];

  constructor(mangled: string) {
    this.#rest = mangled;
  }

  #take(pattern: RegExp): string | undefined {
    const found = pattern.exec(this.#rest)?.[0];
    this.#rest = this.#rest.slice(found?.length ?? 0);
    return found;
  }

  #remember(name: string): string {
    if (name.length > MOST_CHARACTERS) throw new RangeError('The name is too long');
    this.#substitutions.push(name);
    return name;
  }

  #identifier(): string {
    if (this.#take(/^Ut\d*_/)) return '(unnamed)';
    const length = Number(this.#take(/^L?\d+/)?.replace('L', ''));
    if (!(length <= this.#rest.length)) throw new RangeError('This is no identifier');
    const name = Buffer.from(this.#rest.slice(0, length), 'latin1').toString();
    this.#rest = this.#rest.slice(length);
    // An ABI tag is no part of the name.
    if (this.#take(/^B(?=\d)/)) this.#identifier();
    // clang numbers an unnamed type that has no linkage.
    if (/^\$_\d+$/.test(name)) return '(unnamed)';
    return UNNAMED_SCOPE.test(name) || VERSION_SCOPE.test(name) ? '' : name;
  }

  #substitution(): string | undefined {
    const digits = this.#take(/^S[\dA-Z]*_/)?.slice(1, -1);
    if (digits === undefined) return undefined;
    const name = this.#substitutions.at(digits === '' ? 0 : parseInt(digits, 36) + 1);
    if (name === undefined) throw new RangeError('There is no such substitution');
    return name;
  }

  #list(): string[] {
    const list: string[] = [];
    while (!this.#take(/^E/)) {
      if (this.#take(/^J/)) list.push(...this.#list());
      else list.push(this.#take(/^L/) ? this.#literal() : this.type());
    }
    return (this.lastList = list);
  }

  #literal(): string {
    const isBuiltIn = /^[a-z]/.test(this.#rest);
    const type = this.type();
    const value = this.#take(/^n?\d+E/)?.slice(0, -1);
    if (value === undefined || /float|double/.test(type)) throw new RangeError('It is no integer');
    if (type === 'bool') return String(value !== '0');
    return (isBuiltIn ? '' : `(${type})`) + value.replace('n', '-');
  }

  #name(): string {
    const isNested = this.#take(/^N/) !== undefined;
    const scope = this.#take(/^St/) ? 'std' : '';
    let name = this.#substitution() ?? this.#remember(within(scope, this.#identifier()));
    for (;;) {
      if (this.#take(/^I/)) name = this.#remember(instanceOf(name, this.#list()));
      if (!isNested || this.#take(/^E/)) return name;
      name = this.#remember(within(name, this.#identifier()));
    }
  }

  type(): string {
    const code = this.#take(/^(?:[a-qs-z]|D[siun]|DF16_)/);
    if (code !== undefined) {
      const name = BUILT_IN_TYPES[code] ?? OTHER_TYPES[code];
      if (name === undefined) throw new RangeError(`There is no type ${code}`);
      return name;
    }
    if (this.#take(/^P/)) return this.#remember(`${this.type()}*`);
    if (this.#take(/^R/)) return this.#remember(`${this.type()}&`);
    const length = this.#take(/^A\d+_/)?.slice(1, -1);
    if (length) return this.#remember(this.type().replace(/(?:\[\d+\])*$/, `[${length}]$&`));
    const codes = this.#take(/^[rVK]+/);
    if (codes === undefined) return this.#name();
    const words = [codes.includes('K') && 'const', codes.includes('V') && 'volatile'];
    const type = this.type();
    const parts = type.endsWith('*') ? [type, ...words] : [...words, type];
    return this.#remember(parts.filter(Boolean).join(' '));
  }
}

/**
 * Spells the template arguments of a function, whose symbol has a character for each byte. Gives
 * undefined if one has a form that is rare in a struct's name, such as a function type.
 */
export function templateArgumentsOf(symbol: string): string[] | undefined {
  const demangler = new Demangler(symbol.slice('_Z'.length));
  try {
    demangler.type();
    return demangler.lastList;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
