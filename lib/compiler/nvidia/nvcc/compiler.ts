// Compiles with the first nvcc that suits both the driver and the device.
import { hasCode, OffloadError } from '../../../base/errors.js';
import type { Steps } from '../../../base/task.js';
import type { Target } from '../../../images/image.js';
import type { Compiled, Compiler, Source } from '../../compiler.js';
import { vendorCompiler } from '../../gpu/compiler.js';
import { ProbingBuild } from '../../gpu/probing-build.js';
import type { Search } from '../../gpu/search.js';
import { holdsHostCode } from '../host-code.js';
import { driverMajor, firstThatSuits } from '../suitability.js';
import { NvccInvocation } from './invocation.js';
import { searchForNvcc } from './search.js';

/** These change what nvcc makes. */
const VARIABLES = 'NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS NVCC_CCBIN CPATH CPLUS_INCLUDE_PATH';

export function nvccCompiler(target: Target): Compiler {
  return vendorCompiler({
    search: searchForNvcc,
    settings: () => [
      target.architecture,
      driverMajor(target),
      VARIABLES.split(' ').map((name) => process.env[name]),
    ],
    *compile(found, source, instances): Steps<Compiled> {
      return (yield* compileWithAnyNvcc(found, target, source, instances)).compiled;
    },
  });
}

/** Tries each nvcc in turn, and returns the result with the path of the one that made it. */
export function* compileWithAnyNvcc(
  { installations, places }: Search,
  target: Target,
  source: Source,
  instances: readonly string[],
): Steps<{ compiled: Compiled; nvcc: string }> {
  const problems = new Map<string, string>();
  const result = yield* firstThatSuits(
    installations,
    target,
    source,
    problems,
    function* ({ library: nvcc }, wanted) {
      const build = (hasPrelude: boolean): Steps<Compiled> =>
        new ProbingBuild(source, target, new NvccInvocation(nvcc, source, wanted, hasPrelude)).run(
          instances,
        );
      return { compiled: yield* withOrWithoutPrelude(source, build), nvcc };
    },
  );
  if (result) return result;
  const lines = [
    `No usable nvcc was found in ${places.join(', ')}.`,
    ...Array.from(problems, ([nvcc, problem]) => `${nvcc} was passed over: ${problem}`),
    'It comes with the CUDA toolkit, and OFFLOAD_NVCC names one in another place.',
  ];
  throw new OffloadError('ERR_NO_COMPILER', lines.join('\n'));
}

/**
 * A file that was written for nvcc includes what it needs, and may have its own use for a name such
 * as FLT_MAX. One that was written for NVRTC counts on our prelude. Each gets the other way next.
 */
function* withOrWithoutPrelude(
  source: Source,
  build: (hasPrelude: boolean) => Steps<Compiled>,
): Steps<Compiled> {
  const isForNvcc = holdsHostCode(source);
  try {
    return yield* build(!isForNvcc);
  } catch (first) {
    const mayHelp = isForNvcc
      ? /is undefined|has no member/
      : /expected an? identifier|already been|redeclar/;
    if (!hasCode(first, 'ERR_COMPILE') || !mayHelp.test(first.message)) throw first;
    try {
      return yield* build(isForNvcc);
    } catch (second) {
      throw hasCode(second, 'ERR_COMPILE') ? first : second;
    }
  }
}
