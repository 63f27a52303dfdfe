// The CPU device's PTX engine. It has NVIDIA's compiler make PTX of the source, and translates that.
import { digest } from '../../../base/digest.js';
import { hasCode, OffloadError } from '../../../base/errors.js';
import type { Steps } from '../../../base/task.js';
import { CPU_SM } from '../../../images/choose.js';
import type { Target } from '../../../images/image.js';
import { ptxText } from '../../../images/ptx.js';
import type { Compiled, Compiler, Source } from '../../compiler.js';
import { cudaCompiler } from '../../nvidia/compiler.js';
import { toolchainIdentity } from '../toolchain.js';
import { backendFor } from './backend.js';
import { architectureFor, shareFlags } from './flags.js';
import { imageFromPtx, ONLY_INTERPRETED, translatorSettings } from './image.js';
import { pathsByName } from './source-lines.js';
import { whileTranslatorStarts } from './thread.js';
import { usersVariables } from './variables.js';

export const CPU_MACRO = '__OFFLOAD_CPU__';

/** What NVIDIA's compiler is asked for, unless flags.cuda raises the architecture. */
export const PTX_TARGET: Target = {
  kind: 'cuda',
  architecture: `compute_${String(CPU_SM)}`,
  isForCpu: true,
};

export class PtxCompiler implements Compiler {
  readonly #target: Target;
  readonly #frontEnds = new Map<string, Compiler>();

  constructor(target: Target) {
    this.#target = target;
  }

  get identity(): string {
    const { identity } = this.#frontEnd(PTX_TARGET.architecture);
    const toolchain = toolchainIdentity(this.#target.architecture);
    return digest(JSON.stringify([toolchain, identity, translatorSettings()]));
  }

  *compile(source: Source, instances: readonly string[]): Steps<Compiled> {
    const { nvidia, cxx } = shareFlags(source);
    const forCpu: Source = {
      ...source,
      defines: { [CPU_MACRO]: '1', ...source.defines },
      flags: nvidia.length > 0 ? { cuda: nvidia } : {},
    };
    const frontEnd = this.#frontEnd(architectureFor(source));
    const ptx = yield* whileTranslatorStarts(frontEnd.compile(forCpu, instances));
    const backend = yield* backendFor(this.#target, source.debug ? ['-g', '-O0', ...cxx] : cxx);
    const manifest = { ...ptx.manifest, variables: usersVariables(ptx.manifest.variables, forCpu) };
    const { fileName, defines } = source;
    const settings = {
      label: fileName,
      onlyInterpreted: ONLY_INTERPRETED in defines,
      ...(source.debug && { debugPaths: pathsByName(source) }),
    };
    try {
      return {
        ...ptx,
        ...(yield* imageFromPtx({ text: ptxText(ptx.bytes), manifest }, backend, settings)),
      };
    } catch (error) {
      if (!hasCode(error, 'ERR_INVALID_IMAGE')) throw error;
      throw new OffloadError('ERR_COMPILE', `${error.message}\nCheck its asm statements.`);
    }
  }

  /** Compiles the source as a GPU would see it, and gives the error if that fails. */
  *errorOnGpu(source: Source, instances: readonly string[]): Steps<OffloadError | undefined> {
    const { cuda } = source.flags;
    try {
      const frontEnd = this.#frontEnd(architectureFor(source));
      yield* frontEnd.compile({ ...source, flags: cuda ? { cuda } : {} }, instances);
    } catch (error) {
      if (hasCode(error, 'ERR_COMPILE')) return error;
    }
    return undefined;
  }

  #frontEnd(architecture: string): Compiler {
    const compiler =
      this.#frontEnds.get(architecture) ?? cudaCompiler({ ...PTX_TARGET, architecture });
    this.#frontEnds.set(architecture, compiler);
    return compiler;
  }
}
