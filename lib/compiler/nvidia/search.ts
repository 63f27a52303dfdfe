// Where NVRTC may be.
import { dirname, isAbsolute, join } from 'node:path';
import { userFolder } from '../../base/user-folder.js';
import {
  entries,
  inspect,
  type Installation,
  librariesIn,
  loaderFolders,
  pathsInVariables,
  type Search,
  searchFor,
} from '../gpu/search.js';
import { type Headers, headersFor, NO_HEADERS } from './headers.js';

const fs = process.getBuiltinModule('node:fs');

export interface Nvrtc extends Installation, Headers {}

const LIBRARY = /^libnvrtc\.so\.\d+$/;

/** The link to what `gpu-offload setup` installed last. Undefined for a user with no home. */
export function setupLink(): string | undefined {
  const data = userFolder('XDG_DATA_HOME');
  return data && join(data, 'cuda', 'current');
}

/** Wheels for CUDA 12 install under nvidia/cuda_nvrtc, and later ones under nvidia/cuNN. */
function wheelFolders(packages: string): string[] {
  return entries(join(packages, 'nvidia'), /^(?:cuda_nvrtc|cu\d+)$/).map((root) =>
    join(root, 'lib'),
  );
}

/** Setup makes either a conda prefix or a folder of wheels. */
function setupFolders(install: string): string[] {
  return [join(install, 'lib'), ...wheelFolders(install)];
}

function pythonFolders(): string[] {
  const prefixes = [
    ...pathsInVariables('VIRTUAL_ENV', 'CONDA_PREFIX'),
    ...pathsInVariables('PATH')
      .filter((folder) => fs.existsSync(`${folder}/python3`))
      .map((folder) => dirname(folder)),
    ...pathsInVariables('HOME').map((home) => join(home, '.local')),
    '/usr/local',
  ];
  const packageFolders = [...new Set(prefixes)]
    .filter((prefix) => prefix !== '/')
    .flatMap((prefix) => entries(join(prefix, 'lib'), /^python3/))
    .flatMap((python) => [join(python, 'site-packages'), join(python, 'dist-packages')]);
  return [...pathsInVariables('PYTHONPATH'), ...packageFolders].flatMap(wheelFolders);
}

const inside = (roots: string[]): string[] =>
  roots.flatMap((root) => [join(root, 'lib64'), join(root, 'lib')]);

const USUAL_FOLDERS: Record<string, () => string[]> = {
  // This comes first, so that running setup mends whatever was wrong with the others.
  'the folder of gpu-offload setup': () => {
    const installed = setupLink();
    return installed ? setupFolders(installed) : [];
  },
  'the loader path': () => loaderFolders(LIBRARY),
  'CUDA_HOME and CUDA_PATH': () => inside(pathsInVariables('CUDA_HOME', 'CUDA_PATH')),
  'the default toolkit folders': () =>
    inside(['/usr/local/cuda', ...entries('/usr/local', /^cuda-\d/), '/opt/cuda']),
  CONDA_PREFIX: () => pathsInVariables('CONDA_PREFIX').map((prefix) => join(prefix, 'lib')),
  "Python's nvidia-cuda-nvrtc package": pythonFolders,
};

/**
 * Changes with the first NVRTC, and with the settings that add headers to it. It is much quicker
 * than the search, since it stops at that one and looks at no header.
 */
export function glanceAtNvrtc(): unknown {
  const firstGroup = (): Record<string, string[]> => {
    for (const [name, list] of Object.entries(USUAL_FOLDERS)) {
      const folders = list();
      if (librariesIn(folders, LIBRARY).length > 0) return { [name]: folders };
    }
    return {};
  };
  const { installations } = searchFor(LIBRARY, 'OFFLOAD_NVRTC_LIBRARY', firstGroup);
  return [installations, inspect(setupLink() ?? ''), pathsInVariables('CUDA_HOME', 'CUDA_PATH')];
}

export function searchForNvrtc(): Search<Nvrtc> {
  let groups: Record<string, string[]> | undefined;
  const folders = (): Record<string, string[]> =>
    (groups ??= Object.fromEntries(
      Object.entries(USUAL_FOLDERS).map(([name, list]) => [name, list()]),
    ));
  const roots = (): string[] =>
    Object.values(folders())
      .flat()
      .map((folder) => dirname(folder));
  const { installations, places } = searchFor(LIBRARY, 'OFFLOAD_NVRTC_LIBRARY', folders);
  const withHeaders = (found: Installation): Nvrtc => ({
    ...found,
    ...(isAbsolute(found.library) ? headersFor(found.library, roots) : NO_HEADERS),
  });
  return { installations: installations.map(withHeaders), places };
}

/** The NVRTC in a folder that setup has filled, with no headers from anywhere else. */
export function nvrtcInstalledIn(install: string): Nvrtc | undefined {
  const found = librariesIn(setupFolders(install), LIBRARY).at(0);
  return found && { ...found, ...headersFor(found.library, () => []) };
}
