// Picks, among precompiled images, the one that suits a device best.
import { OffloadError } from '../../native/errors.js';
import type { Image, Manifest, Target } from '../compiler.js';
import { loadableFor } from '../hsa/loadable.js';
import { isBundle, readBundle } from './bundle.js';
import { type CodeObject, readCodeObject } from './code-object.js';
import { type Code, describeCode, runsOn } from './code.js';
import { readCubin } from './cubin.js';
import { isElf, Machine, readElf } from './elf.js';
import { isFatbin, readFatbin } from './fatbin.js';
import { isPtx, ptxText, readPtx } from './ptx.js';

interface Candidate {
  readonly bytes: Uint8Array;
  readonly description: string;
  readonly codes: readonly Code[];
  /** Read only for an AMD GPU. */
  readonly codeObjects?: readonly CodeObject[];
  /** Of those that fit, the highest is taken. */
  readonly preference: number;
}

const Preference = { foreign: 0, PTX: 1, fatbin: 2, cubin: 3 } as const;
const ELF_OBJECT_FILE = 1;
const EMPTY_MANIFEST: Manifest = { kernels: [], variables: [] };

/** True for compiled code of any kind, whole or not; false for CUDA C++ source. */
export function isImage(bytes: Uint8Array): boolean {
  return isBinaryImage(bytes) || isPtx(ptxText(bytes));
}

export function isBinaryImage(bytes: Uint8Array): boolean {
  return isElf(bytes) || isFatbin(bytes) || isBundle(bytes);
}

/** Throws ERR_INVALID_IMAGE if any image is damaged, or if none fits. */
export function chooseImage(images: readonly Uint8Array[], target: Target, label: string): Image {
  const candidates = inspectAll(images, target, label);
  const image = bestOf(candidates, target);
  if (image !== undefined) return image;
  const held = candidates.map(({ description }) => description).join('; ');
  throw new OffloadError('ERR_INVALID_IMAGE', `${label} holds ${held}. ${advice(target)}`);
}

/** As chooseImage, for a module that has source to fall back on: undefined if none fits. */
export function findImage(
  images: readonly Uint8Array[],
  target: Target,
  label: string,
): Image | undefined {
  return bestOf(inspectAll(images, target, label), target);
}

function advice({ kind, architecture }: Target): string {
  if (kind === 'cpu') {
    return 'The CPU device needs CUDA C++ source: register that, alone or as one of the images.';
  }
  const command = kind === 'cuda' ? 'nvcc -cubin -arch' : 'hipcc --genco --offload-arch';
  const rebuild = `Build it with "${command}=${architecture}"`;
  return `This ${architecture} device cannot run that. ${rebuild}, or register the source.`;
}

function inspectAll(images: readonly Uint8Array[], target: Target, label: string): Candidate[] {
  return images.map((bytes, index) =>
    inspect(bytes, target, images.length > 1 ? `Image ${String(index)} of ${label}` : label),
  );
}

function inspect(bytes: Uint8Array, target: Target, label: string): Candidate {
  const foreign = (description: string): Candidate => {
    return { bytes, description, codes: [], preference: Preference.foreign };
  };
  const single = (code: Code): Candidate => {
    const description = describeCode(code);
    return { bytes, description, codes: [code], preference: Preference[code.form] };
  };
  const amd = (form: string, read: () => CodeObject[]): Candidate => {
    if (target.kind !== 'hsa') return foreign(form);
    const codeObjects = read();
    const targets = codeObjects.map((object) => object.target).join(' and ');
    return { ...foreign(`${form} for ${targets || 'no AMD GPU'}`), codeObjects };
  };
  if (isFatbin(bytes)) {
    const codes = readFatbin(bytes, label);
    const description = `a fatbin with ${codes.map(describeCode).join(' and ') || 'no code to load'}`;
    return { bytes, description, codes, preference: Preference.fatbin };
  }
  if (isBundle(bytes)) return amd('a Clang offload bundle', () => readBundle(bytes, label));
  if (isElf(bytes)) {
    const elf = readElf(bytes, label);
    if (elf.machine === Machine.amdgpu) {
      return amd('an AMD code object', () => [readCodeObject(bytes, label)]);
    }
    if (elf.machine !== Machine.cuda) return foreign('a host ELF file, not device code');
    if (elf.type === ELF_OBJECT_FILE) return foreign('a cubin that nvlink has yet to link');
    return single(readCubin(elf));
  }
  const text = ptxText(bytes);
  if (isPtx(text)) return single(readPtx(text, label));
  throw new OffloadError(
    'ERR_INVALID_IMAGE',
    `${label} is not PTX, a cubin or a fatbin: its ${String(bytes.length)} bytes start like none of them.`,
  );
}

function bestOf(candidates: readonly Candidate[], target: Target): Image | undefined {
  if (target.kind === 'hsa') {
    const objects = candidates.flatMap(({ codeObjects }) => codeObjects ?? []);
    return loadableFor(objects, target.architecture);
  }
  const best = candidates
    .flatMap((candidate) =>
      candidate.codes.filter((code) => runsOn(code, target)).map((code) => ({ candidate, code })),
    )
    .sort(
      (a, b) =>
        b.candidate.preference - a.candidate.preference ||
        Preference[b.code.form] - Preference[a.code.form] ||
        b.code.sm - a.code.sm ||
        b.code.suffix.length - a.code.suffix.length,
    )
    .at(0);
  if (best === undefined) return undefined;
  const { bytes, codes } = best.candidate;
  // The entries of a fatbin come from one source, so a readable one speaks for a compressed one.
  const manifest = best.code.manifest ?? codes.find((code) => code.manifest)?.manifest;
  // A copy is aligned, and its extra byte is the NUL that must end PTX.
  const terminated = new Uint8Array(bytes.length + 1);
  terminated.set(bytes);
  return { bytes: terminated, manifest: manifest ?? EMPTY_MANIFEST };
}
