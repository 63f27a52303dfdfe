// Where nvcc may be. Like NVRTC, it is found by looking at files.
import { basename } from 'node:path';
import { variable } from '../../../base/environment.js';
import { isPath, programFile } from '../../../base/system.js';
import { inspect, pathsInVariables, type Search } from '../../gpu/search.js';
import { LAYOUT } from '../layout.js';

const NVCC = programFile('nvcc');

export function searchForNvcc(): Search {
  const chosen = variable('OFFLOAD_NVCC');
  const onPath = (name: string): string[] =>
    pathsInVariables('PATH').map((folder) => `${folder}/${programFile(name)}`);
  if (chosen !== undefined) {
    const paths = isPath(chosen) ? [programFile(chosen)] : onPath(chosen);
    return {
      installations: paths.flatMap(inspect).slice(0, 1),
      places: [`OFFLOAD_NVCC (${chosen})`],
    };
  }
  const toolkits = [...pathsInVariables('CUDA_HOME', 'CUDA_PATH'), ...LAYOUT.nvccToolkits()];
  const found = [...onPath('nvcc'), ...toolkits.map((root) => `${root}/bin/${NVCC}`)]
    .flatMap(inspect)
    // A link to ccache would not know what to run, once it is resolved.
    .filter(({ library }) => basename(library) === NVCC);
  return {
    installations: [...new Map(found.map((each) => [each.library, each])).values()],
    places: ['the PATH', ...toolkits],
  };
}
