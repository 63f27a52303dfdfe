// What a release is built and tested with, and where it is installed.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const toolFolder = (name) =>
  fileURLToPath(new URL(`../build-dev/tools/${name}`, import.meta.url));

/** The cross compiler of the prebuilt addons. */
export const zig = {
  folder: toolFolder('zig'),
  packages: 'zig=0.15.2',
  program: join(toolFolder('zig'), 'bin/zig'),
};

/** The C library of the oldest x64 Linux that Node supports, and the compiler of the addon for it. */
export const oldLinux = {
  folder: toolFolder('old-linux'),
  packages: 'gxx_linux-64=12 sysroot_linux-64=2.28',
  compiler: join(toolFolder('old-linux'), 'bin/x86_64-conda-linux-gnu-g++'),
  sysroot: join(toolFolder('old-linux'), 'x86_64-conda-linux-gnu/sysroot'),
};

export const RELEASE_COMPILERS = [zig, oldLinux];

export function nodeRelease(major) {
  return { folder: toolFolder(`node-${major}`), packages: `nodejs=${major}` };
}

export const windowsNode = {
  folder: toolFolder('node-windows'),
  packages: 'nodejs=22.22.2',
  platform: 'win-64',
};

export const actionlint = { folder: toolFolder('actionlint'), packages: 'actionlint' };

export const ARM_ROOT = toolFolder('arm64-root');
