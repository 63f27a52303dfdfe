// Finds the versions of the device, its driver and its compilers, for the top of the report.
import { execFile } from 'node:child_process';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { resultOf, Task } from '../../../base/task.js';
import { searchForHiprtc } from '../../../compiler/amd/search.js';
import { requiredEngine } from '../../../compiler/cpu/engine.js';
import { findToolchain } from '../../../compiler/cpu/toolchain.js';
import { searchForNvcc } from '../../../compiler/nvidia/nvcc/search.js';
import { searchForNvrtc } from '../../../compiler/nvidia/search.js';
import { getBackends } from '../../../device/devices.js';
import { showBytes } from '../../../diagnostics/text.js';
import { cudaDriverVersion, nvrtcVersion } from '../../../native/compiler.js';
import type { Section } from '../check.js';
import type { Fixture } from '../fixture.js';
import { textOf } from '../host.js';
import type { Facts } from '../protocol.js';

function driverOf(kind: string): string {
  const module = (name: string): string =>
    `${name} ${textOf(`/sys/module/${name}/version`) || 'of unknown version'}`;
  if (kind === 'cpu') return 'none needed';
  if (kind === 'hsa') return module('amdgpu');
  const version = cudaDriverVersion();
  return `CUDA ${Math.floor(version / 1000)}.${(version % 1000) / 10}, ${module('nvidia')}`;
}

function describeDevice({ device, request }: Fixture): Facts {
  const { name, architecture, multiprocessors, warpSize, totalMemory } = device.properties;
  const facts: Facts = {
    device: `${device.id}, ${name} (${architecture})`,
    size: `${showBytes(totalMemory)}, ${multiprocessors} multiprocessors, warps of ${warpSize}`,
    driver: driverOf(device.kind),
  };
  // A user who expected a GPU needs to see why the CPU device was taken.
  if (request.selector === undefined && device.kind === 'cpu') {
    for (const { kind, reason } of getBackends()) if (reason) facts[`no ${kind}`] = reason;
  }
  return facts;
}

function nvidiaCompilers(): Promise<string>[] {
  const nvrtcs = searchForNvrtc().installations.map(async ({ library }) => {
    const version = await new Task(resultOf(nvrtcVersion(library))).promise;
    return `NVRTC ${version} (${basename(library)})`;
  });
  const nvccs = searchForNvcc()
    .installations.slice(0, 1)
    .map(async ({ library }) => {
      const { stdout } = await promisify(execFile)(library, ['--version']);
      return `nvcc ${/release ([\d.]+)/.exec(stdout)?.[1] ?? 'of unknown version'}`;
    });
  return [...nvrtcs, ...nvccs];
}

/** Describes each compiler found, in the order that the library tries them. */
function compilersFor(kind: string): Promise<string>[] {
  if (kind === 'cuda') return nvidiaCompilers();
  if (kind === 'hsa') {
    // The library's file name has ROCm's version, which hiprtcVersion does not give.
    const found = searchForHiprtc().installations.filter(({ stamp }) => stamp !== '');
    return found.map(({ library }) => Promise.resolve(basename(library)));
  }
  const toolchain = findToolchain();
  if (toolchain === undefined) return [];
  const asked = promisify(execFile)(toolchain[0], [...toolchain.slice(1), '--version']);
  const frontEnds = requiredEngine() === 'cxx' ? [] : nvidiaCompilers();
  return [asked.then(({ stdout }) => stdout.split('\n')[0]), ...frontEnds];
}

async function describeCompilers({ device }: Fixture): Promise<Facts> {
  const settled = await Promise.allSettled(compilersFor(device.kind));
  const names = settled.flatMap((each) => (each.status === 'fulfilled' ? each.value : []));
  return { compiler: names.join(', ') || 'none' };
}

export const VERSIONS: Section = {
  title: 'Versions',
  checks: [
    { name: 'the device is there', essential: true, run: describeDevice },
    { name: 'the compiler tells its version', run: describeCompilers },
  ],
};
