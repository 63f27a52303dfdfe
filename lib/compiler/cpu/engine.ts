// The CPU device has two engines: ptx translates what NVIDIA's compiler makes, and cxx compiles the
// source as C++.
import { variable } from '../../base/environment.js';
import { invalidArgument } from '../../base/errors.js';

export type Engine = 'ptx' | 'cxx';

/** The engine that OFFLOAD_CPU_ENGINE insists on, if it does. */
export function requiredEngine(): Engine | undefined {
  const value = variable('OFFLOAD_CPU_ENGINE');
  if (value === undefined || value === 'ptx' || value === 'cxx') return value;
  throw invalidArgument('OFFLOAD_CPU_ENGINE', '"ptx", "cxx" or unset', value);
}
