// Finds NVRTC and the toolkit's headers by looking at files. Opening the library is far slower.
import { basename, delimiter, dirname, join, resolve } from 'node:path';

const fs = process.getBuiltinModule('node:fs');

export interface Installation {
  /** A real path, or a name for the loader if OFFLOAD_NVRTC_LIBRARY holds one that we cannot find. */
  readonly library: string;
  /** Changes when the library is replaced. */
  readonly stamp: string;
  /** Where cuda_fp16.h and the like are, if they were installed with it. */
  readonly includeDirs: readonly string[];
}

export interface Search {
  /** Best first. */
  readonly installations: readonly Installation[];
  /** For a message. */
  readonly places: readonly string[];
}

const LIBRARY = /^libnvrtc\.so\.\d+$/;
const LOADER_CACHE = '/etc/ld.so.cache';
const MACHINE = process.arch === 'arm64' ? 'aarch64' : 'x86_64';
export const SYSTEM_FOLDERS = [`/usr/lib/${MACHINE}-linux-gnu`, '/usr/lib64', '/usr/lib'];

function orElse<T>(fallback: T, read: () => T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

/** The entries of a folder that match, highest version first. */
export function entries(folder: string, pattern: RegExp): string[] {
  const padded = (name: string): string => name.replace(/\d+/g, (n) => n.padStart(6, '0'));
  return orElse([], () => fs.readdirSync(folder))
    .filter((name) => pattern.test(name))
    .sort((a, b) => (padded(a) < padded(b) ? 1 : -1))
    .map((name) => join(folder, name));
}

export function listIn(...variables: string[]): string[] {
  return variables.flatMap((name) => process.env[name]?.split(delimiter) ?? []).filter(Boolean);
}

export function loaderFolders(library = LIBRARY): string[] {
  const cache = orElse('', () => fs.readFileSync(LOADER_CACHE, 'latin1'));
  const cached = cache
    .split('\0')
    .filter((text) => text[0] === '/' && library.test(basename(text)));
  return [...listIn('LD_LIBRARY_PATH'), ...cached.map((path) => dirname(path))];
}

/** Wheels for CUDA 12 install under nvidia/cuda_nvrtc, and later ones under nvidia/cuNN. */
function pythonFolders(): string[] {
  const prefixes = [
    ...listIn('VIRTUAL_ENV', 'CONDA_PREFIX'),
    ...listIn('PATH')
      .filter((folder) => fs.existsSync(join(folder, 'python3')))
      .map((folder) => dirname(folder)),
    ...listIn('HOME').map((home) => join(home, '.local')),
    '/usr/local',
  ];
  const packageFolders = [...new Set(prefixes)]
    .filter((prefix) => prefix !== '/')
    .flatMap((prefix) => entries(join(prefix, 'lib'), /^python3/))
    .flatMap((python) => [join(python, 'site-packages'), join(python, 'dist-packages')]);
  return [...listIn('PYTHONPATH'), ...packageFolders]
    .flatMap((folder) => entries(join(folder, 'nvidia'), /^(?:cuda_nvrtc|cu\d+)$/))
    .map((folder) => join(folder, 'lib'));
}

function includeDirsFor(library: string): string[] {
  const root = dirname(dirname(library));
  const found = [
    join(root, 'include'),
    join(root, '..', 'cuda_runtime', 'include'), // a wheel of its own
    join(root, '..', 'include'), // Debian's packages
    ...listIn('CUDA_HOME', 'CUDA_PATH').map((home) => resolve(home, 'include')),
  ].find((folder) => fs.existsSync(join(folder, 'cuda_fp16.h')));
  if (found === undefined) return [];
  const companions = [join(found, 'cccl'), join(root, '..', 'cuda_cccl', 'include')];
  return [found, ...companions.filter((folder) => fs.existsSync(folder))];
}

/** Empty if there is no such file. */
export function realFile(path: string): Pick<Installation, 'library' | 'stamp'>[] {
  return orElse([], () => {
    const library = fs.realpathSync.native(path);
    const { size, mtimeMs } = fs.statSync(library);
    return [{ library, stamp: [size, mtimeMs].join() }];
  });
}

function inspect(path: string): Installation[] {
  return realFile(path).map((file) => ({ ...file, includeDirs: includeDirsFor(file.library) }));
}

function overridden(name: string): Search {
  const folders = name.includes('/') ? ['.'] : [...loaderFolders(), ...SYSTEM_FOLDERS];
  const found = folders.flatMap((folder) => inspect(resolve(folder, name))).at(0);
  return {
    installations: [found ?? { library: name, stamp: '', includeDirs: [] }],
    places: [`OFFLOAD_NVRTC_LIBRARY (${name}), which replaces the search`],
  };
}

export function searchForNvrtc(): Search {
  const override = process.env.OFFLOAD_NVRTC_LIBRARY;
  if (override) return overridden(override);

  const inside = (roots: string[]): string[] =>
    roots.flatMap((root) => [join(root, 'lib64'), join(root, 'lib')]);
  const toolkits = ['/usr/local/cuda', ...entries('/usr/local', /^cuda-\d/), '/opt/cuda'];
  const groups = Object.entries({
    'the loader path': loaderFolders(),
    'CUDA_HOME and CUDA_PATH': inside(listIn('CUDA_HOME', 'CUDA_PATH')),
    'the default toolkit folders': inside(toolkits),
    CONDA_PREFIX: listIn('CONDA_PREFIX').map((prefix) => join(prefix, 'lib')),
    "Python's nvidia-cuda-nvrtc package": pythonFolders(),
  });
  const found = groups
    .flatMap(([, folders]) => folders.flatMap((folder) => entries(folder, LIBRARY)))
    .flatMap(inspect);
  return {
    installations: [...new Map(found.map((each) => [each.library, each])).values()],
    places: groups.map(([what, folders]) => `${what} (${folders.join(', ') || 'none'})`),
  };
}
