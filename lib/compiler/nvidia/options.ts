// NVRTC's command line, and what nvcc's has in common with it.
import { resolve } from 'node:path';
import { attempt } from '../../base/attempt.js';
import type { Target } from '../../images/image.js';
import type { Source } from '../compiler.js';
import { valuesOf } from '../flags.js';
import { PRELUDE_NAME } from '../gpu/c-library.js';
import type { IncludePath } from '../gpu/includes.js';

export const ARCHITECTURE = /^(?:-arch|--gpu-architecture)\b[= ]?(.*)/s;
export const DEFAULT_DEVICE = /^(?:-default-device|--device-as-default)/;
const STANDARD = /^--?std\b/;
export const INCLUDE_DIR = /^(?:-I|--include-path)[= ]?(.*)/s;
const PRE_INCLUDE = /^(?:-include|--pre-include)[= ]?(.*)/s;
const DEVICE_DEBUG = /^(?:-G|--device-debug)$/;
const LINE_INFO = /^(?:-lineinfo|--generate-line-info|-G|--device-debug)$/;
const NO_WARNINGS = /^(?:-w|--disable-warnings)$/;
/** With this, -G gives only lines. */
const OPTIMISED_DEBUG = /^--?dopt\b[= ]?(.*)/s;
/** Line information puts paths in the PTX unescaped, where these would end the string. */
const BREAKS_PTX = /["\n]/;

export const flagsOf = (source: Source): readonly string[] => source.flags.cuda ?? [];

export function choosesArchitecture(source: Source): boolean {
  return flagsOf(source).some((flag) => ARCHITECTURE.test(flag));
}

export const asksForLines = (source: Source): boolean =>
  flagsOf(source).some((flag) => LINE_INFO.test(flag));

export function includePathOf(source: Source, toolkitDirs: readonly string[]): IncludePath {
  const flags = flagsOf(source);
  return {
    userDirs: [...source.includeDirs, ...valuesOf(flags, INCLUDE_DIR).map((dir) => resolve(dir))],
    toolkitDirs,
    preIncludes: valuesOf(flags, PRE_INCLUDE),
  };
}

/** Some releases refuse an option that is given twice. */
function unlessGiven(source: Source, pattern: RegExp, option: string): string[] {
  return flagsOf(source).some((flag) => pattern.test(flag)) ? [] : [option];
}

/** The options that NVRTC and nvcc share. `paths` are those of the files that may be included. */
export function commonOptions(
  source: Source,
  { architecture, aheadOfTime, isForCpu }: Target,
  paths: readonly string[],
): string[] {
  const folder = attempt(() => process.cwd());
  const pathsArePlain = !BREAKS_PTX.test([folder, source.fileName, ...paths].join());
  // Line information costs no speed, and lets faults, compute-sanitizer and profilers name source
  // lines. A bundle's cubin goes without, because this machine's paths could not be taken out.
  const wantsLines = pathsArePlain && (!aheadOfTime || architecture.startsWith('compute_'));
  // The CPU device translates optimised PTX, since it has no use for the rest of what -G makes.
  const lines =
    source.debug && !isForCpu
      ? unlessGiven(source, DEVICE_DEBUG, '-G')
      : unlessGiven(source, LINE_INFO, '-lineinfo');
  return [
    ...unlessGiven(source, ARCHITECTURE, `--gpu-architecture=${architecture}`),
    ...unlessGiven(source, STANDARD, '--std=c++17'),
    ...(wantsLines ? lines : []),
    ...(source.fastMath ? unlessGiven(source, /^--?use_fast_math$/, '--use_fast_math') : []),
  ];
}

/**
 * Turns a compile's options into a survey's, which makes PTX with debug information. Its warnings
 * are off, since the user's flags may make errors of them.
 */
export function surveyOptions(options: readonly string[]): string[] {
  // An option's value may be the next word.
  const isPartOf = (pattern: RegExp, at: number): boolean =>
    pattern.test(options[at]) || pattern.exec(options[at - 1] ?? '')?.[1] === '';
  const kept = options.flatMap((option, at) => {
    if (LINE_INFO.test(option) || NO_WARNINGS.test(option) || isPartOf(OPTIMISED_DEBUG, at))
      return [];
    return isPartOf(ARCHITECTURE, at) ? option.replace('sm_', 'compute_') : option;
  });
  return [...kept, '-G', '-w'];
}

/** A survey must see the same structs as the compile, so it hides the macro that its -G adds. */
export function surveyPreamble(options: readonly string[]): string {
  return options.some((option) => DEVICE_DEBUG.test(option)) ? '' : '#undef __CUDACC_DEBUG__\n';
}

export function optionsFor(
  source: Source,
  target: Target,
  toolkitDirs: readonly string[],
  headerPaths: readonly string[],
): string[] {
  const asOption = (dir: string): string => `--include-path=${dir}`;
  return [
    ...commonOptions(source, target, [...toolkitDirs, ...headerPaths]),
    // As with the cxx engine, a helper function needs no __device__.
    ...unlessGiven(source, DEFAULT_DEVICE, '-default-device'),
    `--pre-include=${PRELUDE_NAME}`,
    ...Object.entries(source.defines).map(([name, value]) => `--define-macro=${name}=${value}`),
    ...source.includeDirs.map(asOption),
    ...flagsOf(source),
    ...toolkitDirs.map(asOption),
  ];
}
