// Makes a module from a file of kernels/ and the declarations that it needs, and keeps it.
import { join } from 'node:path';
import { hasCode, invalidArgument, OffloadError } from '../base/errors.js';
import { PACKAGE_ROOT } from '../base/package-root.js';
import { registerModule } from '../index.js';
import type { Module } from '../types.js';

const KERNELS = join(PACKAGE_ROOT, 'kernels');
/** A program that keeps writing new expressions must not fill the device with their code. */
const MOST_MODULES = 256;

export interface Program {
  /** Its name in kernels/cpu and kernels/gpu. */
  readonly file: string;
  /** The C++ that goes before the file. */
  readonly declarations: readonly string[];
  /** The C++ that goes after it. */
  readonly appendix?: string;
  /** The user's text among the declarations. */
  readonly expression?: Expression | undefined;
}

/** C++ that a user wrote. */
export class Expression {
  readonly #what: string;
  readonly #lines: readonly string[];

  constructor(what: string, text: unknown) {
    if (typeof text !== 'string' || text.trim() === '' || text.includes('\0')) {
      throw invalidArgument(what, 'a C++ expression in a string', text);
    }
    this.#what = what;
    this.#lines = text.split(/\r\n?|\n/);
  }

  /**
   * The text, for use in a larger expression. The compiler's log then calls its file "expression",
   * and the brackets count as its first and last lines, since some mistakes show only there. The
   * multiplication refuses all but a number at that place too, and not deep in a header.
   */
  get code(): string {
    const at = (line: number): string => `\n#line ${line} "expression"\n`;
    const text = this.#lines.join('\n');
    return `${at(1)}1 * (${at(1)}${text}\n${at(this.#lines.length)})`;
  }

  /** Puts the text at the head of a compiler's error. */
  explain(error: unknown): unknown {
    if (!hasCode(error, 'ERR_COMPILE')) return error;
    const listing = this.#lines.map((line, at) => `${String(at + 1).padStart(5)} | ${line}`);
    const log = error.message.slice(error.message.indexOf('\n') + 1);
    const message = [`${this.#what} did not compile:`, ...listing, log].join('\n');
    return new OffloadError('ERR_COMPILE', message, { cause: error });
  }
}

/** By their source, with the one that was used longest ago first. */
const modules = new Map<string, Module>();

export function moduleFor(folder: string, { file, declarations, appendix = '' }: Program): Module {
  const source = [
    '#include "elements.h"',
    ...declarations,
    `#line 1 "${file}"`,
    `#include "${folder}/${file}"`,
    appendix,
  ].join('\n');
  const module =
    modules.get(source) ?? registerModule({ source, name: file, includeDirs: [KERNELS] });
  modules.delete(source);
  modules.set(source, module);
  if (modules.size > MOST_MODULES) {
    const [[oldSource, oldModule]] = modules;
    modules.delete(oldSource);
    oldModule.unregister();
  }
  return module;
}
