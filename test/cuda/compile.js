import { cudaCompiler } from '../../dist/kernels/cuda/compiler.js';
import { Task } from '../../dist/native/task.js';

/** Compiles with the NVRTC that the environment selects. It needs no device, and caches nothing. */
export function compile(text, { architecture = 'sm_80', instances = [], ...settings } = {}) {
  const defaults = { fileName: 'kernel.cu', includeDirs: [], defines: {}, flags: {} };
  const compiler = cudaCompiler({ kind: 'cuda', architecture });
  return new Task(compiler.compile({ text, ...defaults, ...settings }, instances)).promise;
}
