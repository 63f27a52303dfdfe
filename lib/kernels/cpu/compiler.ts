// The compiler for the CPU device: the system's g++ or clang++, with a prelude that makes it CUDA.
import { basename, join } from 'node:path';
import { digest } from '../../native/digest.js';
import { hasCode, invalidArgument } from '../../native/errors.js';
import type { Steps } from '../../native/task.js';
import type { Compiled, Compiler, Image, Target } from '../compiler.js';
import { build } from './build.js';
import { PRELUDE_FOLDER } from './prelude.js';
import { preprocess } from './preprocess.js';
import { describeProcessor, describeToolchain, findToolchain, noCompiler } from './toolchain.js';
import { translate, type Translation } from './translate.js';

const fs = process.getBuiltinModule('node:fs');

let fixedFacts: string | undefined;

/** The prelude, the code that generates the rest, and the processor. */
function describeFixedFacts(): string {
  const names = fs.readdirSync(PRELUDE_FOLDER).filter((name) => name.endsWith('.h'));
  const headers = names.sort().map((name) => fs.readFileSync(join(PRELUDE_FOLDER, name), 'utf8'));
  // The bundle's name holds a hash of its code.
  return digest([...headers, basename(import.meta.url), ...describeProcessor()].join('\0'));
}

export function cpuCompiler(target: Target): Compiler {
  return {
    // The compiler is looked for each time, so that installing one or setting CXX takes effect.
    get identity(): string {
      fixedFacts ??= describeFixedFacts();
      const toolchain = describeToolchain(findToolchain() ?? []);
      return digest(JSON.stringify([target.architecture, fixedFacts, toolchain]));
    },
    *compile(source, instances): Steps<Compiled> {
      const malformed = instances.find((instance) => /[\n\r;{}#"\\]|\/[/*]/.test(instance));
      if (malformed !== undefined) {
        throw invalidArgument("A kernel's name", "a name such as 'scale<float, 3>'", malformed);
      }
      const toolchain = findToolchain();
      if (toolchain === undefined) throw noCompiler();
      const preprocessed = yield* preprocess(toolchain, source, instances);
      const buildFrom = (translation: Translation): Steps<Image> =>
        build(toolchain, target, source, preprocessed, translation);
      const translation = translate(preprocessed, instances, { rounds: true });
      let image: Image;
      try {
        image = yield* buildFrom(translation);
      } catch (error) {
        if (!translation.usesRounds || !hasCode(error, 'ERR_COMPILE')) throw error;
        image = yield* buildFrom(translate(preprocessed, instances, { rounds: false }));
      }
      return { ...image, dependencies: preprocessed.dependencies };
    },
  };
}
