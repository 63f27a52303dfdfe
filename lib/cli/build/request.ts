// The command line of gpu-offload build.
import { parse, relative } from 'node:path';
import { parseArgs } from 'node:util';
import type { Source } from '../../compiler/compiler.js';
import { parseCompileOptions } from '../../compiler/source/compile-options.js';
import { parseModuleOptions } from '../../compiler/source/module-spec.js';
import type { Target } from '../../images/image.js';
import { isSameName } from '../../images/symbols.js';
import { checkName } from '../../modules/module.js';
import type { CompileOptions } from '../../types.js';
import { UsageError, orUsageError } from '../usage.js';
import { parseTargets, TARGET_EXAMPLES } from './targets.js';

export interface Request {
  readonly source: Source;
  readonly targets: readonly Target[];
  /** The kernels named by --kernel. The build fails if one is missing. */
  readonly kernels: readonly string[];
  readonly out: string;
  /** Whether the typed module holds the bundle's bytes. */
  readonly embed: boolean;
  /** Whether there is no bundle, and the typed module registers the source. */
  readonly typesOnly: boolean;
}

const OPTIONS = {
  target: { type: 'string', multiple: true },
  out: { type: 'string', short: 'o' },
  embed: { type: 'boolean' },
  'types-only': { type: 'boolean' },
  kernel: { type: 'string', multiple: true },
  define: { type: 'string', short: 'D', multiple: true },
  include: { type: 'string', short: 'I', multiple: true },
  'fast-math': { type: 'boolean' },
  flag: { type: 'string', multiple: true },
  help: { type: 'boolean', short: 'h' },
} as const;

/** Parses -D as a C compiler does: a name with no value is defined as 1. */
function toDefine(word: string): [string, string] {
  const [name, ...value] = word.split('=');
  return [name, value.length === 0 ? '1' : value.join('=')];
}

function toFlags(words: readonly string[]): CompileOptions['flags'] {
  const flags: Partial<Record<string, string[]>> = {};
  for (const word of words) {
    const match = /^(cuda|hsa|cpu):(.+)/s.exec(word);
    if (match === null) {
      throw new UsageError(
        `--flag starts with cuda:, hsa: or cpu:, as in cuda:--fmad=false, but got ${JSON.stringify(word)}.`,
      );
    }
    (flags[match[1]] ??= []).push(match[2]);
  }
  return flags;
}

function toKernels(words: readonly string[]): string[] {
  return orUsageError(() => words.map((word) => checkName('--kernel', word))).filter(
    (name, at) => words.findIndex((other) => isSameName(other, name)) === at,
  );
}

function readSource(file: string, options: CompileOptions): Source {
  const { source } = parseModuleOptions({ file });
  if (source === undefined) throw new Error(`${file} is already compiled. Name its source.`);
  const settings = orUsageError(() => parseCompileOptions(options));
  return {
    ...settings,
    text: source.text,
    // A failed assert prints this name on other machines, so it must not be an absolute path.
    fileName: relative('.', source.fileName).replace(/^-/, './-'),
    includeDirs: [...source.includeDirs, ...settings.includeDirs],
  };
}

/** Returns undefined for --help. */
export function parseRequest(args: readonly string[]): Request | undefined {
  const { values, positionals } = orUsageError(() =>
    parseArgs({ args: [...args], options: OPTIONS, allowPositionals: true }),
  );
  if (values.help) return undefined;
  const [file] = positionals;
  if (positionals.length !== 1 || file === '') {
    throw new UsageError('Name one file of kernels to build. It may #include others.');
  }
  const typesOnly = values['types-only'] ?? false;
  if (typesOnly && values.embed) {
    throw new UsageError(
      '--types-only makes no bundle for --embed to embed. Leave out one of them.',
    );
  }
  if (values.target === undefined && !typesOnly) {
    throw new UsageError(`Give at least one --target, such as ${TARGET_EXAMPLES}.`);
  }
  if (values.out === '') throw new UsageError('--out needs the name of a file to write.');
  const { dir, name } = parse(file);
  const targets = parseTargets((values.target ?? ['cpu']).flatMap((list) => list.split(',')));
  return {
    // A processor's features change no type.
    targets: typesOnly ? targets.filter(({ features = [] }) => features.length === 0) : targets,
    kernels: toKernels(values.kernel ?? []),
    out: values.out ?? (typesOnly ? file : `${dir && `${dir}/`}${name}.bundle`),
    embed: values.embed ?? false,
    typesOnly,
    source: readSource(file, {
      defines: Object.fromEntries(values.define?.map(toDefine) ?? []),
      includeDirs: values.include,
      fastMath: values['fast-math'],
      flags: toFlags(values.flag ?? []),
    }),
  };
}
