// A view, and what a call is to do with it.
import { OffloadError } from '../base/errors.js';
import { checkOptions, optionalBoolean, optionalString, wholeNumber } from '../base/options.js';
import { type HostView, toHostView } from '../memory/host-view.js';
import type * as api from '../types.js';

export const enum MapType {
  Upload = 1,
  Download = 2,
  Always = 4,
  Present = 8,
  NoZero = 16,
  Delete = 32,
  Strided = 64,
  /** One bit for each type of clause, so that a call checks them all with one mask. */
  IsTo = 128,
  IsFrom = 256,
  IsTofrom = 512,
  IsAlloc = 1024,
  IsRelease = 2048,
}

export type ClauseType = api.Held | 'release';

/** A strided copy: `rows` runs of `bytes` each, whose starts are `pitch` bytes apart. */
export interface Stride {
  readonly rows: number;
  readonly bytes: number;
  readonly pitch: number;
}

export interface ParsedOptions {
  readonly mapType: number;
  readonly name: string | undefined;
  readonly stride: Stride | undefined;
}

/** A clause's fields are private, so it hands them to one of these. */
export interface ClauseReader {
  add(host: HostView, mapType: number, options: ParsedOptions | undefined): void;
}

const OPTIONS = {
  to: ['present', 'name', 'always', 'strided'],
  from: ['present', 'name', 'always', 'strided', 'zero', 'delete'],
  tofrom: ['present', 'name', 'always'],
  alloc: ['present', 'name', 'zero'],
  release: ['present', 'name', 'delete'],
} as const;

export function typeOfClause(mapType: number): ClauseType {
  if (mapType & MapType.IsTo) return 'to';
  if (mapType & MapType.IsFrom) return 'from';
  if (mapType & MapType.IsTofrom) return 'tofrom';
  return mapType & MapType.IsAlloc ? 'alloc' : 'release';
}

function parseStride(strided: unknown, host: HostView): Stride {
  const given = checkOptions('strided', strided, ['runs', 'length', 'step']);
  const runs = wholeNumber('strided.runs', given.runs);
  const length = wholeNumber('strided.length', given.length);
  const step = wholeNumber('strided.step', given.step, runs > 1 ? length : 0);
  const { size } = host.type;
  const needed = runs === 0 || length === 0 ? 0 : (runs - 1) * step + length;
  if (host.refresh() && needed * size > host.bytes) {
    throw new OffloadError(
      'ERR_INVALID_ARGUMENT',
      `These strided runs span ${needed} elements, but the view has only ${host.bytes / size}.`,
    );
  }
  return { rows: runs, bytes: length * size, pitch: (runs > 1 ? step : length) * size };
}

function parseOptions(type: ClauseType, host: HostView, options: unknown): ParsedOptions {
  const given = checkOptions<string>(`The options of ${type}()`, options, OPTIONS[type]);
  const { present, always, zero, delete: deletes, strided, name } = given;
  const stride = strided === undefined ? undefined : parseStride(strided, host);
  const mapType =
    (optionalBoolean('present', present) ? MapType.Present : 0) |
    (optionalBoolean('always', always) ? MapType.Always : 0) |
    (optionalBoolean('zero', zero) === false ? MapType.NoZero : 0) |
    (optionalBoolean('delete', deletes) ? MapType.Delete : 0) |
    (stride ? MapType.Strided : 0);
  return { mapType, name: optionalString('name', name), stride };
}

/** Private fields keep it immutable, and cost far less than Object.freeze. */
export class Clause {
  readonly #host: HostView;
  readonly #mapType: number;
  readonly #options: ParsedOptions | undefined;

  constructor(mapType: number, view: unknown, options: unknown) {
    const host = toHostView('What a clause maps', view);
    const parsed =
      options === undefined ? undefined : parseOptions(typeOfClause(mapType), host, options);
    this.#host = host;
    this.#mapType = parsed === undefined ? mapType : mapType | parsed.mapType;
    this.#options = parsed;
  }

  /** Passes a clause's fields to the reader. Returns false if the value is not a clause. */
  static read(value: unknown, reader: ClauseReader): boolean {
    if (typeof value !== 'object' || value === null || !(#host in value)) return false;
    reader.add(value.#host, value.#mapType, value.#options);
    return true;
  }

  /** The map type of a clause that has no name, and zero for any other value. */
  static typeIfUnnamed(value: unknown): number {
    if (typeof value !== 'object' || value === null || !(#host in value)) return 0;
    return value.#options?.name === undefined ? value.#mapType : 0;
  }

  static hostOf(clause: Clause): HostView {
    return clause.#host;
  }

  get type(): ClauseType {
    return typeOfClause(this.#mapType);
  }

  get view(): api.View {
    return this.#host.view;
  }

  get [Symbol.toStringTag](): string {
    return 'Clause';
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return `${this.type}(${this.#host.type.name} of ${this.#host.bytes} bytes)`;
  }
}

export const TO = MapType.IsTo | MapType.Upload;
export const FROM = MapType.IsFrom | MapType.Download;
export const TOFROM = MapType.IsTofrom | MapType.Upload | MapType.Download;

function clause<T extends api.View, Type extends ClauseType>(
  mapType: number,
  view: T,
  options: unknown,
): api.Clause<T, Type> {
  return new Clause(mapType, view, options) as unknown as api.Clause<T, Type>;
}

/** Uploads the view when its mapping begins. */
export function to<T extends api.View>(view: T, options?: api.CopyOptions): api.Clause<T, 'to'> {
  return clause(TO, view, options);
}

/** Downloads the view when its mapping ends. */
export function from<T extends api.View>(
  view: T,
  options?: api.CopyOptions & api.Zero & api.Delete,
): api.Clause<T, 'from'> {
  return clause(FROM, view, options);
}

/** Uploads the view when its mapping begins, and downloads it when that ends. */
export function tofrom<T extends api.View>(
  view: T,
  options?: Omit<api.CopyOptions, 'strided'>,
): api.Clause<T, 'tofrom'> {
  return clause(TOFROM, view, options);
}

/** Maps the view and copies nothing. */
export function alloc<T extends api.View>(
  view: T,
  options?: api.ClauseOptions & api.Zero,
): api.Clause<T, 'alloc'> {
  return clause(MapType.IsAlloc, view, options);
}

/** Gives up a reference and copies nothing. */
export function release<T extends api.View>(
  view: T,
  options?: api.ClauseOptions & api.Delete,
): api.Clause<T, 'release'> {
  return clause(MapType.IsRelease, view, options);
}
