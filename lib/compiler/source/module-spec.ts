// Turns the argument of registerModule into a checked snapshot, which later changes cannot reach.
import { basename, dirname } from 'node:path';
import { digest } from '../../base/digest.js';
import { describe, invalidArgument, OffloadError } from '../../base/errors.js';
import { checkOptions, isUrl, optionalString } from '../../base/options.js';
import { isBinaryImage } from '../../images/candidates.js';
import { isPtx } from '../../images/ptx.js';
import type { Source } from '../compiler.js';
import {
  absolutePath,
  COMPILE_OPTIONS,
  type CompileSettings,
  listOf,
  parseCompileOptions,
} from './compile-options.js';
import { digestOfHeaders } from './headers.js';
import { listingPath } from './listing.js';
import {
  checkSourceText,
  decodeText,
  normalizeText,
  readKernelFile,
  refuse,
} from './source-file.js';

/** With both source and images, the source is for the devices that no image fits. */
export type ModuleSpec = {
  /** What messages call the module. */
  readonly label: string;
  /** Two modules have the same key exactly when their content, headers and options are the same. */
  readonly key: string;
  /** A digest of the headers that the source includes, as they were when it was registered. */
  readonly headers?: string;
} & (
  | { readonly source: Source; readonly images?: readonly Uint8Array[] }
  | { readonly source?: undefined; readonly images: readonly Uint8Array[] }
);

/** One piece of a module, and the file that it came from. */
type Part = { readonly path?: string } & (
  | { readonly text: string; readonly image?: undefined }
  | { readonly text?: undefined; readonly image: Uint8Array }
);

const CONTENT_OPTIONS = ['source', 'file', 'images'] as const;
const MODULE_OPTIONS = ['name', ...CONTENT_OPTIONS, ...COMPILE_OPTIONS] as const;
const IMAGE_EXTENSION = /\.(ptx|cubin|fatbin|hsaco|co|bundle)$/i;
const SOURCE_EXTENSION = /\.(cu|cuh|hip|cpp|cc|h)$/i;
const CAN_HOLD_KERNELS = /__global__|#\s*include/;

export function parseModuleOptions(input: unknown): ModuleSpec {
  const options = readOptions(input);
  const name = options.name === '' ? undefined : optionalString('name', options.name);
  const settings = parseCompileOptions(options);
  const parts = readParts(options);
  const images = parts.flatMap(({ image }) => (image ? [image] : []));
  const texts = parts.filter((part) => part.text !== undefined);
  const path = parts.at(0)?.path;
  const unnamed = images.length > 0 ? 'kernel image' : 'kernel source';
  const label = name ?? (path === undefined ? unnamed : basename(path));
  if (texts.length > 1) throw refuse('images', 'holds more than one CUDA C++ source. Keep one.');

  if (texts.length === 0) {
    const unusable = COMPILE_OPTIONS.find((option) => options[option] !== undefined);
    if (unusable) throw refuse(label, `is already compiled, so ${unusable} can have no effect.`);
    return { label, key: keyOf(images), images };
  }
  const source = toSource(texts[0], name, settings);
  const headers = digestOfHeaders(source);
  const key = keyOf(images, source, headers);
  return { label, key, headers, source, ...(images.length > 0 && { images }) };
}

type Options = Partial<Record<(typeof MODULE_OPTIONS)[number], unknown>>;

function readOptions(input: unknown): Options {
  if (typeof input === 'string') return { source: input };
  if (isUrl(input)) throw refuse('A URL', 'must be passed as { file: url }.');
  if (ArrayBuffer.isView(input)) throw refuse('Bytes', 'must be passed as { images: [bytes] }.');
  if (typeof input !== 'object' || input === null) {
    throw invalidArgument('A module', 'CUDA C++ source or an object of options', input);
  }
  const given = checkOptions("A module's options", input, MODULE_OPTIONS);
  // Copy the options, so that each of the user's getters runs once.
  return Object.fromEntries(MODULE_OPTIONS.map((option) => [option, given[option]]));
}

function readParts(options: Options): Part[] {
  const given = CONTENT_OPTIONS.filter((option) => options[option] !== undefined);
  if (given.length !== 1) {
    throw new OffloadError(
      'ERR_INVALID_ARGUMENT',
      `A module needs exactly one of source, file and images, but got ${given.join(' and ') || 'none'}.`,
    );
  }
  const { source, file, images } = options;
  if (file !== undefined) return [fromFile(absolutePath('file', file), file)];
  if (images !== undefined) {
    const parts = listOf('images', images, fromImagesItem);
    if (parts.length === 0) throw refuse('images', 'is empty. Give it at least one image.');
    return parts;
  }
  if (typeof source !== 'string') throw invalidArgument('source', 'a string', source);
  if (looksLikePath(source)) {
    throw refuse(describe(source), 'is a file name, not source. Pass it as { file }.');
  }
  return [fromText('The kernel source', source)];
}

function looksLikePath(text: string): boolean {
  return !/[\n;{#]/.test(text) && (SOURCE_EXTENSION.test(text) || IMAGE_EXTENSION.test(text));
}

function fromFile(path: string, given: unknown): Part {
  const bytes = readKernelFile(path, given);
  if (isBinaryImage(bytes)) return { path, image: bytes };
  const text = decodeText(bytes);
  const otherwise = IMAGE_EXTENSION.test(path) ? bytes : undefined;
  return { path, ...fromText(path, text, otherwise) };
}

/**
 * Reads text as PTX, or else as source. If `otherwise` is given, text that is not PTX becomes that
 * image instead, which a device later refuses as invalid.
 */
function fromText(what: string, raw: string, otherwise?: Uint8Array): Part {
  const text = normalizeText(raw);
  if (isPtx(text)) return { image: toAsciiPtx(raw) };
  if (otherwise) return { image: otherwise };
  checkSourceText(what, text);
  return { text };
}

/** The assembler refuses anything but ASCII, even in a comment. */
function toAsciiPtx(raw: string): Uint8Array {
  let end = raw.length;
  while (raw[end - 1] === '\0') end--;
  return Buffer.from(normalizeText(raw.slice(0, end)).replace(/[\u0080-\uffff]/g, '?'));
}

function fromImagesItem(what: string, item: unknown): Part {
  if (isUrl(item) || (typeof item === 'string' && namesFile(item))) {
    return fromFile(absolutePath(what, item), item);
  }
  const isBytes = process.getBuiltinModule('node:util').types.isUint8Array(item);
  if (!isBytes && typeof item !== 'string') {
    throw invalidArgument(what, 'a Uint8Array, PTX text or the path of a file', item);
  }
  const bytes = item.length === 0 ? Buffer.alloc(0) : Buffer.from(item);
  if (isBinaryImage(bytes)) return { image: bytes };
  const text = decodeText(bytes);
  return fromText(what, text, CAN_HOLD_KERNELS.test(text) ? undefined : bytes);
}

function namesFile(text: string): boolean {
  if (text.includes('\n') || isPtx(text)) return false;
  return looksLikePath(text) || process.getBuiltinModule('node:fs').existsSync(text);
}

function toSource(
  { text, path }: { text: string; path?: string },
  name: string | undefined,
  settings: CompileSettings,
): Source {
  // A name goes into a #line directive, and must not pass for an option.
  const fileName = path ?? name?.replace(/^-|["\\]|[^ -\uffff]/g, '_') ?? 'kernel.cu';
  return {
    text,
    fileName,
    ...settings,
    ...(settings.debug && path === undefined && { listing: listingPath(fileName, text) }),
    includeDirs: [...(path === undefined ? [] : [dirname(path)]), ...settings.includeDirs],
  };
}

function keyOf(images: readonly Uint8Array[], source?: Source, headers?: string): string {
  // Breakpoints go by the file's name, so it tells debug modules apart.
  const counted = source && (source.debug ? source : { ...source, fileName: undefined });
  return digest(JSON.stringify([images.map(digest), counted, headers]));
}
