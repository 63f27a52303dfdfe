import { describePosted } from './posted.js';

/**
 * What went wrong. The manual's page on errors gives the cause and the fix of each. Later
 * releases may add others.
 */
export type ErrorCode =
  | 'ERR_INVALID_ARGUMENT'
  | 'ERR_NO_DEVICE'
  | 'ERR_UNSUPPORTED'
  | 'ERR_NOT_PRESENT'
  | 'ERR_PARTIAL_OVERLAP'
  | 'ERR_IN_USE'
  | 'ERR_DETACHED'
  | 'ERR_STALE_HANDLE'
  | 'ERR_OUT_OF_MEMORY'
  | 'ERR_NO_COMPILER'
  | 'ERR_COMPILE'
  | 'ERR_INVALID_IMAGE'
  | 'ERR_SYMBOL_NOT_FOUND'
  | 'ERR_KERNEL_FAULT'
  | 'ERR_CHECK_FAILED'
  | 'ERR_DEVICE_LOST'
  | 'ERR_DRIVER'
  | 'ABORT_ERR'
  | (string & {});

/** Every failure of this package. Programs branch on `code`; the message says what to do. */
export class OffloadError extends Error {
  /** What went wrong. It is stable between releases, as the message is not. */
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }

  static {
    this.prototype.name = 'OffloadError';
  }
}

/** It has the code and the name of Node's own. */
export class AbortError extends OffloadError {
  constructor(message: string, options?: ErrorOptions) {
    super('ABORT_ERR', message, options);
  }

  static {
    this.prototype.name = 'AbortError';
  }
}

/** Turns anything thrown into an OffloadError. The addon throws plain errors that carry a code. */
export function toOffloadError(error: unknown): OffloadError {
  if (error instanceof OffloadError) return error;
  const { code, message } = Object(error) as { code?: unknown; message?: unknown };
  const text = typeof message === 'string' ? message : describe(error);
  if (code === 'ABORT_ERR') return new AbortError(text);
  return typeof code === 'string' && code.startsWith('ERR_')
    ? new OffloadError(code, text)
    : new OffloadError('ERR_DRIVER', text, { cause: error });
}

export function hasCode(error: unknown, code: ErrorCode): error is OffloadError {
  return error instanceof OffloadError && error.code === code;
}

/** The one form of every bad-argument message. */
export function invalidArgument(what: string, expected: string, got: unknown): OffloadError {
  return new OffloadError(
    'ERR_INVALID_ARGUMENT',
    `${what} must be ${expected}, but got ${describe(got)}.`,
  );
}

/** A short description of a value, to end a message. For a posted device array, it adds the fix. */
export function describe(value: unknown): string {
  switch (typeof value) {
    case 'string':
      return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
    case 'bigint':
      return `${String(value)}n`;
    case 'function':
      return 'a function';
    case 'object': {
      if (value === null) return 'null';
      const tag = Object.prototype.toString.call(value).slice('[object '.length, -1);
      return describePosted(value) ?? `${/^[AEIO]/.test(tag) ? 'an' : 'a'} ${tag}`;
    }
    default:
      return String(value);
  }
}

export function warn(code: ErrorCode, message: string): void {
  process.emitWarning(message, { type: 'OffloadWarning', code });
}
