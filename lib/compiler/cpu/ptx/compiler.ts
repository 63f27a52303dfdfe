// The CPU device's PTX engine. It has NVIDIA's compiler make PTX of the source, and translates that.
import { digest } from '../../../base/digest.js';
import type { Steps } from '../../../base/task.js';
import type { Target } from '../../../images/image.js';
import { ptxText } from '../../../images/ptx.js';
import type { Compiled, Compiler, Source } from '../../compiler.js';
import { toolchainIdentity } from '../toolchain.js';
import { backendFor } from './backend.js';
import { shareFlags } from './flags.js';
import { imageFromPtx, ONLY_INTERPRETED, translatorSettings } from './image.js';
import { whileTranslatorStarts } from './thread.js';

export const CPU_MACRO = '__OFFLOAD_CPU__';

/** Gives the compiler that makes PTX for an architecture such as compute_80. */
export type FrontEnds = (architecture: string) => Compiler;

export function ptxCompiler(target: Target, frontEnds: FrontEnds): Compiler {
  return {
    get identity(): string {
      const { identity } = frontEnds('compute_80');
      const parts = [toolchainIdentity(target.architecture), identity, translatorSettings()];
      return digest(JSON.stringify(parts));
    },
    *compile(source, instances): Steps<Compiled> {
      const { architecture, nvidia, cxx } = shareFlags(source);
      const backend = yield* backendFor(target, cxx);
      const forCpu: Source = {
        ...source,
        defines: { [CPU_MACRO]: '1', ...source.defines },
        flags: nvidia.length > 0 ? { cuda: nvidia } : {},
      };
      const ptx = yield* whileTranslatorStarts(frontEnds(architecture).compile(forCpu, instances));
      const image = yield* imageFromPtx(
        { text: ptxText(ptx.bytes), manifest: ptx.manifest },
        backend,
        { label: source.fileName, onlyInterpreted: ONLY_INTERPRETED in source.defines },
      );
      return { ...ptx, ...image };
    },
  };
}
