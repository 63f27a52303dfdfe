// Which releases of CUDA suit this machine.
import { OLDEST_SM_OF_CUDA_13 } from '../../compiler/nvidia/nvrtc.js';
import { smOf } from '../../images/nvidia-code.js';
import { UsageError } from '../usage.js';

/** Releases of one major version. The installer takes the newest of them that it can get. */
export interface Releases {
  readonly major: number;
  readonly oldestMinor: number;
  /** Absent if there is no limit. */
  readonly newestMinor?: number;
}

export interface Machine {
  /** 12040 for CUDA 12.4, or 0 with no driver. */
  readonly driverVersion: number;
  /** The architectures of its NVIDIA GPUs. */
  readonly architectures: readonly string[];
}

export interface Wanted {
  readonly major: number;
  readonly minor?: number;
}

const NEWEST_MAJOR = 13;
/** Before 12.2, the headers under crt/ are not a package of their own on conda-forge. */
const oldestMinorOf = (major: number): number => (major === 12 ? 2 : 0);

export function parseWanted(word: string): Wanted {
  const match = /^(12|13)(?:\.(\d\d?))?$/.exec(word);
  const [major, minor] = [Number(match?.[1]), match?.at(2)];
  if (match === null || Number(minor) < oldestMinorOf(major)) {
    throw new UsageError(
      `--cuda takes 12, 13 or a release from 12.2 on, such as 12.6, but got ${JSON.stringify(word)}.`,
    );
  }
  return minor === undefined ? { major } : { major, minor: Number(minor) };
}

/** Formats a range of versions in the syntax that conda and pip share. */
export function rangeOf({ major, oldestMinor, newestMinor }: Releases): string {
  const end = newestMinor === undefined ? `${major + 1}` : `${major}.${newestMinor + 1}`;
  return `>=${major}.${oldestMinor},<${end}`;
}

/**
 * Chooses what to install, with `notes` that tell the user why. Throws if the wanted release could
 * not run a kernel here.
 */
export function chooseReleases(
  { driverVersion, architectures }: Machine,
  wanted?: Wanted,
): { releases: Releases; notes: string[] } {
  const driverMajor = Math.floor(driverVersion / 1000);
  const driverMinor = (driverVersion % 1000) / 10;
  const driver = `The driver is for CUDA ${driverMajor}.${driverMinor}`;
  const oldGpu = architectures.find((architecture) => smOf(architecture) < OLDEST_SM_OF_CUDA_13);
  const dropped = `CUDA 13 cannot compile for this machine's ${oldGpu ?? ''}`;
  // Every supported driver loads the cubins of CUDA 12, so that is the choice with no driver.
  const suitable = driverMajor === 0 || oldGpu ? 12 : Math.min(driverMajor, NEWEST_MAJOR);
  const { major, minor } = wanted ?? { major: suitable };
  if (driverMajor !== 0 && major > suitable) {
    const cause =
      major > driverMajor ? `${driver}, and cannot load code from NVRTC ${major}` : dropped;
    throw new Error(`${cause}. Leave out --cuda.`);
  }

  const notes = [driverMajor === 0 ? 'No NVIDIA driver with a GPU was found.' : `${driver}.`];
  if (!wanted && driverMajor === 0)
    notes.push('CUDA 12 suits the most machines; --cuda chooses another.');
  if (!wanted && oldGpu && driverMajor > major) notes.push(`${dropped}.`);

  const oldestMinor = minor ?? oldestMinorOf(major);
  if (major !== driverMajor) return { releases: { major, oldestMinor, newestMinor: minor }, notes };
  // A driver refuses PTX from a later release than its own.
  const newestMinor = minor ?? Math.max(driverMinor, oldestMinor);
  if (newestMinor > driverMinor) {
    notes.push(
      `It loads cubins from NVRTC ${major}.${newestMinor}, but not PTX (compute_ targets).`,
    );
  }
  return { releases: { major, oldestMinor, newestMinor }, notes };
}
