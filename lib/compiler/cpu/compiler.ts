// The compiler for the CPU device, which chooses an engine for each source.
import type { Target } from '../../images/image.js';
import type { Compiler } from '../compiler.js';
import { cudaCompiler } from '../nvidia/compiler.js';
import { withErrorRecovery } from '../source/recovery.js';
import { cxxCompiler } from './cxx/compiler.js';
import { requiredEngine } from './engine.js';
import { ptxCompiler } from './ptx/compiler.js';

export function cpuCompiler(target: Target): Compiler {
  const made = new Map<string, Compiler>();
  const frontEnds = (architecture: string): Compiler => {
    const gpu = { kind: 'cuda', architecture };
    const compiler = made.get(architecture) ?? withErrorRecovery(cudaCompiler(gpu), gpu);
    made.set(architecture, compiler);
    return compiler;
  };
  const engines = {
    cxx: withErrorRecovery(cxxCompiler(target), target),
    ptx: ptxCompiler(target, frontEnds),
  };
  return {
    get identity(): string {
      return engines[requiredEngine() ?? 'cxx'].identity;
    },
    compile: (source, instances) => engines[requiredEngine() ?? 'cxx'].compile(source, instances),
  };
}
