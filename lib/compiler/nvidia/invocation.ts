// How to ask one NVRTC for a module, and how to read its logs.
import { resultOf } from '../../base/task.js';
import type { Target } from '../../images/image.js';
import { nvrtcCompile } from '../../native/compiler.js';
import type { Source } from '../compiler.js';
import { followIncludes, withLineDirective } from '../gpu/includes.js';
import type { Failure, Invocation } from '../gpu/probing-build.js';
import { HOW_TO_GET_HEADERS } from './headers.js';
import { includePathOf, optionsFor, surveyOptions, surveyPreamble } from './options.js';
import { builtInHeaders } from './prelude.js';
import type { Nvrtc } from './search.js';

// NVRTC looks for headers beside the program, which must not mean the working directory.
const PROGRAM_NAME = '/nonexistent/program.cu';
const NAME_ERROR = /^__nv_name_map\(\d+\): error:? (.*)/m;
const SOURCE_ERROR = /^(?!__nv_name_map)\S.*\berror(?: #[\w-]+)?:/m;
const TOOLKIT_HEADER =
  /open source file "(?:cuda|curand|cuComplex|cooperative_groups|mma\.h|math_constants|(?:crt|cub|nv|thrust)\/)/;
const NON_ASCII_NAME = /error: unrecognized token\n.*[^\p{ASCII}]/u;
const ONLY_ASCII =
  '\nNVRTC takes only ASCII outside comments and strings. Rename or replace what it points to.';

function explain(rawLog: string, fileName: string, { library, missingHeaders }: Nvrtc): Failure {
  const log = rawLog.replaceAll(PROGRAM_NAME, () => fileName).trim();
  const advice =
    missingHeaders.length > 0 && TOOLKIT_HEADER.test(log)
      ? `\nSome of the toolkit's headers were not found for ${library}. ${HOW_TO_GET_HEADERS}`
      : '';
  return {
    log: log + advice + (NON_ASCII_NAME.test(log) ? ONLY_ASCII : ''),
    isInSource: SOURCE_ERROR.test(log),
    nameError: NAME_ERROR.exec(log)?.[1],
    // The log quotes each name expression that it has an error for.
    isRefused: (name) => rawLog.includes(`nv_mangled_name &${name}\n`),
  };
}

export function nvrtcInvocation(nvrtc: Nvrtc, source: Source, target: Target): Invocation {
  const includes = followIncludes(source.text, includePathOf(source, nvrtc.includeDirs));
  const request = {
    source: withLineDirective(source.fileName, source.text),
    fileName: PROGRAM_NAME,
    headers: { ...includes.copies, ...builtInHeaders() },
    options: optionsFor(source, target, nvrtc.includeDirs, includes.paths),
  };
  return {
    includes,
    compile: (nameExpressions) =>
      resultOf(nvrtcCompile(nvrtc.library, { ...request, nameExpressions })),
    survey(appendix, nameExpressions) {
      const text = surveyPreamble(request.options) + request.source + appendix;
      const survey = { source: text, options: surveyOptions(request.options), nameExpressions };
      return resultOf(nvrtcCompile(nvrtc.library, { ...request, ...survey }));
    },
    explain: (log) => explain(log, source.fileName, nvrtc),
  };
}
