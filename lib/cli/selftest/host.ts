// What a bug report should say of this machine, besides its device.
import { existsSync, readFileSync } from 'node:fs';
import * as os from 'node:os';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../base/package-root.js';
import { counted } from '../../diagnostics/text.js';
import type { Facts } from './protocol.js';

/** The environment variables that can change the checks' results. */
const VARIABLES = [
  'CUDA_LAUNCH_BLOCKING',
  'CUDA_MODULE_LOADING',
  'CUDA_DEVICE_MAX_CONNECTIONS',
  'HSA_OVERRIDE_GFX_VERSION',
  'OFFLOAD_CUDA_LIBRARY',
  'OFFLOAD_HSA_LIBRARY',
  'OFFLOAD_CPU_ENGINE',
  'OFFLOAD_CHECK',
];

/** Returns an empty string if there is no such file. */
export const textOf = (path: string): string =>
  existsSync(path) ? readFileSync(path, 'utf8').trim() : '';

export function describeHost(): Facts {
  const { version } = JSON.parse(textOf(join(PACKAGE_ROOT, 'package.json'))) as { version: string };
  const distribution = /^PRETTY_NAME="?([^"\n]*)/m.exec(textOf('/etc/os-release'))?.[1];
  const set = VARIABLES.flatMap((name) =>
    process.env[name] ? `${name}=${process.env[name]}` : [],
  );
  return {
    package: `gpu-offload ${version}`,
    node: process.versions.node,
    system: [distribution, `${os.type()} ${os.release()}`, os.machine()].filter(Boolean).join(', '),
    processor: `${os.cpus().at(0)?.model ?? 'unknown'}, ${counted(os.availableParallelism(), 'core')}`,
    ...(set.length > 0 && { environment: set.join(' ') }),
  };
}
