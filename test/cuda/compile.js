import { Task } from '../../dist/base/task.js';
import { cudaCompiler } from '../../dist/compiler/nvidia/compiler.js';
import { withOwnHeaders } from '../../dist/compiler/source/own-headers.js';

/** Compiles with the NVRTC that the environment selects. It needs no device, and caches nothing. */
export function compile(text, { architecture = 'sm_80', instances = [], ...settings } = {}) {
  const defaults = { fileName: 'kernel.cu', includeDirs: [], defines: {}, flags: {} };
  const compiler = withOwnHeaders(cudaCompiler({ kind: 'cuda', architecture }));
  return new Task(compiler.compile({ text, ...defaults, ...settings }, instances)).promise;
}
