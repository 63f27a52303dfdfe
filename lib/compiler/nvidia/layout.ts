// How NVIDIA's packages arrange their files on this system.
import { basename, dirname, join } from 'node:path';
import { IS_WINDOWS } from '../../base/system.js';
import { entries, pathsInVariables } from '../gpu/search.js';

interface Layout {
  /** NVRTC's file, as a message names it. */
  readonly name: string;
  readonly library: RegExp;
  /** Captures the major version in that file's name. */
  readonly major: RegExp;
  /** Where libraries are within a toolkit, a wheel or a conda prefix. */
  readonly libraryFolders: readonly string[];
  readonly defaultToolkits: () => string[];
  /** Those of them whose nvcc is used without being named. */
  readonly nvccToolkits: () => string[];
  /** The folders that Python installs packages in. */
  readonly pythonPackages: () => string[];
}

const fs = process.getBuiltinModule('node:fs');

const foldersWith = (program: string): string[] =>
  pathsInVariables('PATH').filter((folder) => fs.existsSync(`${folder}/${program}`));

const LINUX: Layout = {
  name: 'libnvrtc.so',
  library: /^libnvrtc\.so\.\d+$/,
  major: /\.so\.(\d+)/,
  libraryFolders: ['lib64', 'lib'],
  defaultToolkits: () => ['/usr/local/cuda', ...entries('/usr/local', /^cuda-\d/), '/opt/cuda'],
  nvccToolkits: () => ['/usr/local/cuda', '/opt/cuda'],
  pythonPackages() {
    const prefixes = [
      ...pathsInVariables('VIRTUAL_ENV', 'CONDA_PREFIX'),
      ...foldersWith('python3').map((folder) => dirname(folder)),
      ...pathsInVariables('HOME').map((home) => join(home, '.local')),
      '/usr/local',
    ];
    return [...new Set(prefixes)]
      .filter((prefix) => prefix !== '/')
      .flatMap((prefix) => entries(join(prefix, 'lib'), /^python3/))
      .flatMap((python) => [join(python, 'site-packages'), join(python, 'dist-packages')]);
  },
};

const WINDOWS: Layout = {
  name: 'nvrtc64_*.dll',
  library: /^nvrtc64_\d+_0\.dll$/i,
  major: /64_(\d+)\d_0\.dll$/i,
  // From CUDA 13, a toolkit has them in bin/x64, and a wheel in bin/x86_64.
  libraryFolders: ['bin', 'bin/x64', 'bin/x86_64', 'Library/bin', 'Library/bin/x64'],
  defaultToolkits: () =>
    pathsInVariables('ProgramFiles').flatMap((folder) =>
      entries(join(folder, 'NVIDIA GPU Computing Toolkit/CUDA'), /^v\d/),
    ),
  nvccToolkits: () => WINDOWS.defaultToolkits(),
  pythonPackages: () =>
    [...pathsInVariables('VIRTUAL_ENV', 'CONDA_PREFIX'), ...foldersWith('python.exe')].map(
      (prefix) => join(prefix, 'Lib/site-packages'),
    ),
};

export const LAYOUT = IS_WINDOWS ? WINDOWS : LINUX;

/** The toolkit that a folder of libraries belongs to. */
export function toolkitOf(folder: string): string {
  const isDeeper = IS_WINDOWS && /^(?:x64|x86_64)$/i.test(basename(folder));
  return dirname(isDeeper ? dirname(folder) : folder);
}
