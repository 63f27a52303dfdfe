// hiprtc's command line and its logs.
import { resolve } from 'node:path';
import { OffloadError } from '../../base/errors.js';
import { resultOf } from '../../base/task.js';
import type { Target } from '../../images/image.js';
import { hiprtcCompile } from '../../native/compiler.js';
import type { Source } from '../compiler.js';
import { valuesOf } from '../flags.js';
import { PRELUDE_NAME } from '../gpu/c-library.js';
import { followIncludes, withLineDirective } from '../gpu/includes.js';
import type { Failure, Invocation } from '../gpu/probing-build.js';
import { cTypes } from '../source/c-names.js';
import { builtInHeaders } from './prelude.js';

const CHOOSES_TARGET = /^--?(?:offload-arch|gpu-architecture|cuda-gpu-arch|mcpu|march|arch)\b/;
// hiprtc appends a line to the source for each name expression. A #line directive gives those lines
// this file name, so that their errors can be told from the user's.
const NAMES = '__offload_names';
const NAME_ERROR = /^__offload_names:\d+:\d+: error: (.*)/m;
const SOURCE_ERROR = /^(?!__offload_names:|.*gpu-offload-prelude)\S.*\berror:/m;
/** This leaves out the optimiser. -O0 would also change the macros that the source sees. */
const SURVEY_OPTIONS = [
  '-w',
  '-gdwarf-4',
  '-gz=none',
  '-fstandalone-debug',
  '-Xclang',
  '-disable-llvm-passes',
];
const INSTANTIATION = /\b(?:extern\s+)?template[\s\\]+__global__\b[^;{(]*\([^;{()]*\)/g;

/**
 * The prelude's pragma makes a kernel's explicit instantiation an error. None is needed, since an
 * instance is compiled when it is named. Every line keeps its number.
 */
function withoutInstantiations(text: string): string {
  const lineBreaksIn = (found: string): string => found.match(/\\?\n/g)?.join('') ?? '';
  return text.replace(INSTANTIATION, (found) => `static_assert(true)${lineBreaksIn(found)}`);
}

/**
 * hiprtc's own header declares these types, so a macro with such a name must be defined after it.
 */
const namesType = ([name]: [string, string]): boolean => Object.hasOwn(cTypes(), name);

function optionsFor(source: Source, target: Target, flags: readonly string[]): string[] {
  // hiprtc crashes on some targets, and only the device's own has been checked.
  const chosen = flags.find((flag) => CHOOSES_TARGET.test(flag));
  if (chosen !== undefined) {
    throw new OffloadError(
      'ERR_INVALID_ARGUMENT',
      `flags.hsa cannot include ${chosen}: the target is always the device's, ${target.architecture}.`,
    );
  }
  return [
    `--offload-arch=${target.architecture}`,
    '-std=c++17',
    ...(source.fastMath ? ['-ffast-math'] : []),
    ...(source.debug ? ['-g'] : []),
    ...Object.entries(source.defines)
      .filter((define) => !namesType(define))
      .map(([name, value]) => `-D${name}=${value}`),
    ...source.includeDirs.map((dir) => `-I${dir}`),
    ...flags,
  ];
}

function explain(log: string): Failure {
  return {
    log: log.trim(),
    isInSource: SOURCE_ERROR.test(log),
    nameError: NAME_ERROR.exec(log)?.[1],
    isRefused: (name) => log.includes(`{"${name}", (void*)&`),
  };
}

export function hiprtcInvocation(library: string, source: Source, target: Target): Invocation {
  const flags = source.flags.hsa ?? [];
  const options = optionsFor(source, target, flags);
  const includes = followIncludes(source.text, {
    userDirs: [...source.includeDirs, ...valuesOf(flags, /^-I(.*)/s).map((dir) => resolve(dir))],
    toolkitDirs: [],
    preIncludes: valuesOf(flags, /^--?include=?(.*)/s),
  });
  const own = withLineDirective(source.fileName, withoutInstantiations(source.text));
  const late = Object.entries(source.defines)
    .filter(namesType)
    .map((define) => `#define ${define.join(' ')}\n`);
  const text = `#include <${PRELUDE_NAME}>\n${late.join('')}${own}\n${withLineDirective(NAMES, '')}`;
  // hiprtc saves each header by its name in a folder of its own, which a name must not lead out of.
  const copies = Object.entries(includes.copies).filter(([name]) => !/^\/|\.\./.test(name));
  const headers = { ...Object.fromEntries(copies), ...builtInHeaders() };
  const request = { source: text, fileName: 'program.cu', headers, options };
  return {
    includes,
    compile: (nameExpressions) => resultOf(hiprtcCompile(library, { ...request, nameExpressions })),
    survey(appendix, nameExpressions) {
      const survey = { source: text + appendix, options: [...options, ...SURVEY_OPTIONS] };
      return resultOf(hiprtcCompile(library, { ...request, ...survey, nameExpressions }));
    },
    explain,
  };
}
