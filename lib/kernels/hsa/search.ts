// Finds hiprtc by looking at files. Opening the library is far slower.
import { join, resolve } from 'node:path';
import { entries, listIn, loaderFolders, realFile, SYSTEM_FOLDERS } from '../cuda/search.js';

export interface Search {
  /** Best first. A stamp changes when its library is replaced. */
  readonly installations: readonly { readonly library: string; readonly stamp: string }[];
  /** For a message. */
  readonly places: readonly string[];
}

const LIBRARY = /^libhiprtc\.so\.\d+$/;

export function searchForHiprtc(): Search {
  const onLoaderPath = [...loaderFolders(LIBRARY), ...SYSTEM_FOLDERS];
  const name = process.env.OFFLOAD_HIPRTC_LIBRARY;
  if (name) {
    const folders = name.includes('/') ? ['.'] : onLoaderPath;
    const found = folders.flatMap((folder) => realFile(resolve(folder, name))).at(0);
    return {
      installations: [found ?? { library: name, stamp: '' }],
      places: [`OFFLOAD_HIPRTC_LIBRARY (${name}), which replaces the search`],
    };
  }
  const groups = Object.entries({
    'the loader path': onLoaderPath,
    ROCM_PATH: listIn('ROCM_PATH').map((root) => join(root, 'lib')),
    "ROCm's default folder": ['/opt/rocm/lib'],
  });
  const found = groups
    .flatMap(([, folders]) => folders.flatMap((folder) => entries(folder, LIBRARY)))
    .flatMap(realFile);
  return {
    installations: [...new Map(found.map((each) => [each.library, each])).values()],
    places: groups.map(([what, folders]) => `${what} (${folders.join(', ') || 'none'})`),
  };
}
