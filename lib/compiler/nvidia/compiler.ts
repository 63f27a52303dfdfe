// NVIDIA's compiler: NVRTC, which is quick, or else nvcc, which also accepts host code.
import { digest } from '../../base/digest.js';
import { hasCode, OffloadError } from '../../base/errors.js';
import type { Steps } from '../../base/task.js';
import type { Target } from '../../images/image.js';
import { ptxText, withBareFileNames } from '../../images/ptx.js';
import type { Compiled, Compiler, Source } from '../compiler.js';
import { withErrorRecovery } from '../source/recovery.js';
import { holdsHostCode } from './host-code.js';
import { nvccCompiler } from './nvcc/compiler.js';
import { nvrtcCompiler } from './nvrtc.js';
import { asksForLines } from './options.js';

/** nvcc has the host's headers, and all of its own toolkit's. */
const LACKS_HEADER = /(?:cannot|could not) open source file/;

export function cudaCompiler(target: Target): Compiler {
  const nvrtc = withErrorRecovery(nvrtcCompiler(target), target);
  const nvcc = nvccCompiler(target);

  /** NVRTC goes first even with host code, which may be under an #if or never be used. */
  function* compileWithEither(source: Source, instances: readonly string[]): Steps<Compiled> {
    let refusal: OffloadError;
    try {
      return yield* nvrtc.compile(source, instances);
    } catch (error) {
      if (!mayNeedNvcc(error, source)) throw error;
      refusal = error;
    }
    try {
      return yield* nvcc.compile(source, instances);
    } catch (error) {
      throw hasCode(error, 'ERR_NO_COMPILER') ? withoutNvcc(refusal, error, source) : error;
    }
  }

  return {
    get identity(): string {
      return digest(nvrtc.identity + nvcc.identity);
    },
    *compile(source, instances): Steps<Compiled> {
      const compiled = yield* compileWithEither(source, instances);
      const leavesMachine = target.aheadOfTime && !asksForLines(source);
      const isPtx = target.architecture.startsWith('compute_');
      if (!isPtx || !(leavesMachine || target.isForCpu)) return compiled;
      return { ...compiled, bytes: Buffer.from(`${withBareFileNames(ptxText(compiled.bytes))}\0`) };
    },
  };
}

function mayNeedNvcc(error: unknown, source: Source): error is OffloadError {
  if (hasCode(error, 'ERR_NO_COMPILER')) return true;
  return (
    hasCode(error, 'ERR_COMPILE') && (LACKS_HEADER.test(error.message) || holdsHostCode(source))
  );
}

function withoutNvcc(refusal: OffloadError, absence: OffloadError, source: Source): OffloadError {
  const { code, message } = refusal;
  if (code === 'ERR_NO_COMPILER') return new OffloadError(code, `${message}\n${absence.message}`);
  if (!holdsHostCode(source)) return refusal;
  return new OffloadError(code, `${message}\nNVRTC cannot compile host code. ${absence.message}`);
}
