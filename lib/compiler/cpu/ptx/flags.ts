// Shares out a module's flags between NVIDIA's compiler and the C++ compiler.
//
// flags.cpu are options of g++ for the user's source, which the PTX engine never shows to g++. So
// each must have a known meaning here. Of flags.cuda, the CPU device takes those that shape the
// code, but not the macros, by which a source tells the devices apart.
import { OffloadError } from '../../../base/errors.js';
import { CPU_SM } from '../../../images/choose.js';
import { smOf } from '../../../images/nvidia-code.js';
import type { Source } from '../../compiler.js';
import { valuesOf } from '../../flags.js';
import { ARCHITECTURE, INCLUDE_DIR } from '../../nvidia/options.js';

export interface SharedFlags {
  readonly nvidia: readonly string[];
  readonly cxx: readonly string[];
}

/** Options of g++ that decide how the source is read, and NVIDIA's spelling of each. */
const FOR_SOURCE: readonly (readonly [RegExp, string])[] = [
  [/^-D(.*)/s, '--define-macro='],
  [/^-U(.*)/s, '--undefine-macro='],
  [/^-(?:I|iquote|isystem|idirafter)(.*)/s, '--include-path='],
  [/^-include(.*)/s, '--pre-include='],
  [/^-std=(?:c|gnu)\+\+(11|14|17|20)$/, '--std=c++'],
];

/** These choose the processor, or how hard to optimise, and change no result. */
const FOR_TRANSLATION =
  /^-(?:O[0-3sgz]?|g\w*|m(?:arch|cpu|tune|prefer-vector-width)=.+|m(?:no-)?(?:avx|sse|ssse|fma|bmi|f16c)[\w.]*|f(?:no-)?(?:omit-frame-pointer|unroll-loops))$/;

/** These ask for warnings, or for what translated code has anyway. */
const NEEDLESS =
  /^-(?:w|W[\w=+-]*|pedantic|pipe|lm|f(?:no-)?(?:wrapv|strict-aliasing|math-errno|tree-vectorize))$/;

const CUDA_STANDARD = /^--?std=/;
const SHAPES_CODE =
  /^--?(?:(?:fmad|ftz|prec-div|prec-sqrt)=\w+|use_fast_math|device-int128|restrict|extra-device-vectorization)$/;

/** Throws ERR_UNSUPPORTED for a flag that only the cxx engine can follow. */
export function shareFlags({ flags: { cpu = [], cuda = [] } }: Source): SharedFlags {
  const [nvidia, cxx]: string[][] = [[], []];
  for (let at = 0; at < cpu.length; at++) {
    const flag = cpu[at];
    const [pattern, spelling] = FOR_SOURCE.find(([each]) => each.test(flag)) ?? [];
    if (pattern && spelling) {
      const [value = ''] = valuesOf(cpu.slice(at, at + 2), pattern);
      if (pattern.exec(flag)?.[1] === '') at++;
      nvidia.push(spelling + value);
    } else if (FOR_TRANSLATION.test(flag)) {
      cxx.push(flag);
    } else if (!NEEDLESS.test(flag)) {
      throw new OffloadError(
        'ERR_UNSUPPORTED',
        `flags.cpu has ${flag}, which only the cxx engine can follow. Remove it, or use that engine.`,
      );
    }
  }
  const hasStandard = nvidia.some((flag) => CUDA_STANDARD.test(flag));
  nvidia.push(
    ...valuesOf(cuda, INCLUDE_DIR).map((folder) => `--include-path=${folder}`),
    ...cuda.filter((flag) => SHAPES_CODE.test(flag) || (!hasStandard && CUDA_STANDARD.test(flag))),
  );
  return { nvidia, cxx };
}

/** An -arch in flags.cuda may raise the architecture, for fp8 and other later instructions. */
export function architectureFor({ flags: { cuda = [] } }: Source): string {
  const chosen = valuesOf(cuda, ARCHITECTURE).at(-1) ?? '';
  return smOf(chosen) > CPU_SM ? chosen.replace('sm_', 'compute_') : `compute_${String(CPU_SM)}`;
}
