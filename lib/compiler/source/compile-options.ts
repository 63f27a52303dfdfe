// Checks and copies the options that a module is compiled with.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, invalidArgument, OffloadError } from '../../base/errors.js';
import { checkOptions, isUrl, optionalBoolean } from '../../base/options.js';
import type { Source } from '../compiler.js';

export const COMPILE_OPTIONS = ['defines', 'includeDirs', 'fastMath', 'debug', 'flags'] as const;
const DEVICE_KINDS = ['cuda', 'hsa', 'cpu'] as const;
const MACRO_NAME = /^[A-Za-z_]\w*(\([\w, .]*\))?$/;

export type CompileSettings = Omit<Source, 'text' | 'fileName'>;

/**
 * Equivalent options give equal results, down to the order of keys, because the result is hashed.
 */
export function parseCompileOptions(
  options: Partial<Record<(typeof COMPILE_OPTIONS)[number], unknown>>,
): CompileSettings {
  return {
    includeDirs: listOf('includeDirs', options.includeDirs, absolutePath),
    defines: parseDefines(options.defines),
    fastMath: optionalBoolean('fastMath', options.fastMath) ?? false,
    ...(optionalBoolean('debug', options.debug) === true && { debug: true }),
    flags: parseFlags(options.flags),
  };
}

function rewrittenUrl(what: string, url: string): OffloadError {
  return new OffloadError(
    'ERR_INVALID_ARGUMENT',
    `${what} must be a path or a file: URL, but got ${describe(url)}. If a bundler rewrote it, ` +
      'import the module that gpu-offload build --embed writes.',
  );
}

export function absolutePath(what: string, value: unknown): string {
  if (isUrl(value) || (typeof value === 'string' && /^[a-z]+:\/\//i.test(value))) {
    try {
      return absolutePath(what, fileURLToPath(String(value)));
    } catch {
      // Vite turns the file into a data: URL, and webpack into a path on its web server.
      if (/^(?:data:|\/)/.test(String(value))) throw rewrittenUrl(what, String(value));
      throw invalidArgument(what, 'a path or a file: URL on this machine', String(value));
    }
  }
  if (typeof value === 'string' && value !== '' && !value.includes('\0')) return resolve(value);
  throw invalidArgument(what, 'a path or a file: URL', value);
}

export function listOf<T>(
  what: string,
  list: unknown,
  parse: (what: string, item: unknown) => T,
): T[] {
  if (list === undefined) return [];
  if (!Array.isArray(list)) throw invalidArgument(what, 'an array', list);
  return Array.from(list, (item, index) => parse(`${what}[${String(index)}]`, item));
}

function isOneLine(value: unknown): value is string {
  return typeof value === 'string' && !/[\0\r\n]/.test(value);
}

function parseDefines(defines: unknown = {}): Record<string, string> {
  if (Object.prototype.toString.call(defines) !== '[object Object]') {
    throw invalidArgument('defines', 'a plain object, such as { TILE: 16 }', defines);
  }
  const entries = Object.entries(defines as Record<string, unknown>).map(([name, value]) => {
    if (!MACRO_NAME.test(name)) throw invalidArgument('A key of defines', 'a macro name', name);
    if (isOneLine(value) || Number.isFinite(value)) return [name, String(value)] as const;
    throw invalidArgument(
      `defines[${describe(name)}]`,
      'a finite number or one line of text',
      value,
    );
  });
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}

function parseFlags(flags: unknown): Record<string, string[]> {
  const lists = checkOptions('flags', flags, DEVICE_KINDS);
  const entries = DEVICE_KINDS.map((kind) => {
    return [kind, listOf(`flags.${kind}`, lists[kind], parseFlag)] as const;
  });
  return Object.fromEntries(entries.filter(([, list]) => list.length > 0));
}

function parseFlag(what: string, flag: unknown): string {
  if (isOneLine(flag) && flag !== '') return flag;
  throw invalidArgument(what, 'a compiler option, such as "-O2"', flag);
}
