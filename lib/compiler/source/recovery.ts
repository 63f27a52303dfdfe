// The retries and explanations that every compiler has for a failure.
import { hasCode } from '../../base/errors.js';
import type { Steps } from '../../base/task.js';
import type { Target } from '../../images/image.js';
import type { Compiled, Compiler, Source } from '../compiler.js';
import { compileAroundNameConflicts } from './name-conflicts.js';
import { explainUtf16Header } from './source-file.js';

export function withErrorRecovery(compiler: Compiler, target: Target): Compiler {
  return {
    get identity(): string {
      return compiler.identity;
    },
    *compile(source, instances): Steps<Compiled> {
      const compile = (edited: Source): Steps<Compiled> => compiler.compile(edited, instances);
      try {
        return yield* compileAroundNameConflicts(source, target, compile);
      } catch (error) {
        throw hasCode(error, 'ERR_COMPILE') ? explainUtf16Header(error, source.fileName) : error;
      }
    },
  };
}
