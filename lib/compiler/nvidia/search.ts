// Where NVRTC may be.
import { isAbsolute, join } from 'node:path';
import { attempt } from '../../base/attempt.js';
import { IS_WINDOWS } from '../../base/system.js';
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
import { LAYOUT, toolkitOf } from './layout.js';

const fs = process.getBuiltinModule('node:fs');

export interface Nvrtc extends Installation, Headers {}

const LIBRARY = LAYOUT.library;

/** What leads to the folder that `gpu-offload setup` installed last. Undefined with no home. */
export function setupLink(): string | undefined {
  const data = userFolder('XDG_DATA_HOME');
  return data && join(data, 'cuda', 'current');
}

/** Few users of Windows may make a symbolic link, so there it is a file with the folder's name. */
export const readSetupLink = (link: string): string =>
  IS_WINDOWS ? fs.readFileSync(link, 'utf8') : fs.readlinkSync(link);

function setupInstall(): string | undefined {
  const link = setupLink();
  if (link === undefined || !IS_WINDOWS) return link;
  return fs.existsSync(link) ? attempt(() => join(link, '..', readSetupLink(link))) : undefined;
}

const inside = (roots: string[]): string[] =>
  roots.flatMap((root) => LAYOUT.libraryFolders.map((folder) => join(root, folder)));

/** Wheels for CUDA 12 install under nvidia/cuda_nvrtc, and later ones under nvidia/cuNN. */
function wheelFolders(packages: string): string[] {
  return inPackages(entries(join(packages, 'nvidia'), /^(?:cuda_nvrtc|cu\d+)$/));
}

/** Neither wheels nor conda have a lib64. */
const inPackages = (roots: string[]): string[] =>
  inside(roots).filter((folder) => !folder.endsWith('lib64'));

/** Setup makes either a conda prefix or a folder of wheels. */
function setupFolders(install: string): string[] {
  return [...inPackages([install]), ...wheelFolders(install)];
}

const USUAL_FOLDERS: Record<string, () => string[]> = {
  // This comes first, so that running setup mends whatever was wrong with the others.
  'the folder of gpu-offload setup': () => {
    const installed = setupInstall();
    return installed ? setupFolders(installed) : [];
  },
  'the loader path': () => loaderFolders(LIBRARY),
  'CUDA_HOME and CUDA_PATH': () => inside(pathsInVariables('CUDA_HOME', 'CUDA_PATH')),
  'the default toolkit folders': () => inside(LAYOUT.defaultToolkits()),
  CONDA_PREFIX: () => inPackages(pathsInVariables('CONDA_PREFIX')),
  "Python's nvidia-cuda-nvrtc package": () =>
    [...pathsInVariables('PYTHONPATH'), ...LAYOUT.pythonPackages()].flatMap(wheelFolders),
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
  return [installations, inspect(setupInstall() ?? ''), pathsInVariables('CUDA_HOME', 'CUDA_PATH')];
}

export function searchForNvrtc(): Search<Nvrtc> {
  let groups: Record<string, string[]> | undefined;
  const folders = (): Record<string, string[]> =>
    (groups ??= Object.fromEntries(
      Object.entries(USUAL_FOLDERS).map(([name, list]) => [name, list()]),
    ));
  const roots = (): string[] => Object.values(folders()).flat().map(toolkitOf);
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
