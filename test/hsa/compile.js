import { Task } from '../../dist/base/task.js';
import { hsaCompiler } from '../../dist/compiler/amd/compiler.js';
import { withOwnHeaders } from '../../dist/compiler/source/own-headers.js';
import { codeObjectIn } from '../../dist/images/amd-loadable.js';

/** Compiles with the hiprtc that the environment selects. It needs no device, and caches nothing. */
export function compile(text, { architecture = 'gfx942', instances = [], ...settings } = {}) {
  const defaults = { fileName: 'kernel.cu', includeDirs: [], defines: {}, flags: {} };
  const compiler = withOwnHeaders(hsaCompiler({ kind: 'hsa', architecture }));
  return new Task(compiler.compile({ text, ...defaults, ...settings }, instances)).promise;
}

/** A precompiled image, as a user would have it. */
export async function makeCodeObject(text, options) {
  const { bytes } = await compile(text, options);
  return codeObjectIn(bytes);
}
