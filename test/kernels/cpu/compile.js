import { cpuCompiler } from '../../../dist/kernels/cpu/compiler.js';
import { parseModuleOptions } from '../../../dist/kernels/source.js';
import { runBlocking } from '../../../dist/native/task.js';

export const compiler = cpuCompiler({
  kind: 'cpu',
  architecture: process.arch === 'x64' ? 'x86_64' : 'aarch64',
});

/** Compiles what registerModule takes, with no cache and no device. */
export function compile(options, instances = []) {
  return runBlocking(compiler.compile(parseModuleOptions(options).source, instances));
}

export function errorFrom(body) {
  try {
    body();
  } catch (error) {
    return error;
  }
  throw new Error('Nothing was thrown.');
}
