// The CPU device's cxx engine. It translates CUDA C++ to plain C++, and builds that with the
// system's g++ or clang++ and the headers in prelude/.
import type { Steps } from '../../../base/task.js';
import type { Target } from '../../../images/image.js';
import type { Compiled, Compiler } from '../../compiler.js';
import { requireToolchain, toolchainIdentity } from '../toolchain.js';
import { build } from './build.js';
import { MissingNames } from './missing-names.js';
import { preprocess } from './preprocess.js';
import { translate } from './translate.js';

export function cxxCompiler(target: Target): Compiler {
  return {
    get identity(): string {
      return toolchainIdentity(target.architecture);
    },
    *compile(source, instances): Steps<Compiled> {
      const toolchain = requireToolchain(target.architecture);
      const preprocessed = yield* preprocess(toolchain, source, instances);
      // A failed build either throws, or finds more toolkit names that the CPU device lacks.
      const missing = new MissingNames(preprocessed.absentHeaders, preprocessed.text);
      for (;;) {
        const translation = yield* translate(preprocessed, instances, missing);
        const image = yield* build(toolchain, target, source, preprocessed, translation, missing);
        if (image) return { ...image, dependencies: preprocessed.dependencies };
      }
    },
  };
}
