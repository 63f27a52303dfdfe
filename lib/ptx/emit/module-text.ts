// What the kernels of a module have in common: headers, variables and small definitions.
import type { DecodedModule } from '../decode.js';
import { Layout } from '../function-builder.js';
import { lookUp, obtain } from '../graph.js';
import type { Operand, SpecialName } from '../ir.js';
import type { Kernel } from '../kernel.js';
import type { Relocation, Variable } from '../syntax/tree.js';
import type { Translation, TranslationRequest } from '../translation.js';
import { literal, quote } from './text.js';

/** The specials that are the same throughout a launch. */
const IN_LAUNCH: Partial<Record<SpecialName, string>> = {
  'ntid.x': 'launch.block.x',
  'ntid.y': 'launch.block.y',
  'ntid.z': 'launch.block.z',
  'nctaid.x': 'launch.grid.x',
  'nctaid.y': 'launch.grid.y',
  'nctaid.z': 'launch.grid.z',
  sharedBase: 'launch.shared',
  arguments: 'launch.arguments',
  dynamicSharedBytes: 'launch.dynamicSharedBytes',
};

const CHECKED = [
  '#define OFFLOAD_CHECKED',
  '#include "checks.h"',
  'OFFLOAD_EXPORT const char offload_is_checked = 1;',
];

export class ModuleText {
  readonly headers = new Set(['launch.h', 'memory.h']);
  /** The names of the interpreter's handlers, by their code. */
  readonly handlers = new Map<string, number>();
  readonly #definitions = new Map<string, string>();
  readonly #variables: readonly Variable[];
  readonly #addresses: Map<Variable, string>;
  readonly #constantBank = new Layout<Variable>();

  constructor(variables: readonly Variable[]) {
    this.#variables = variables.filter(({ isExtern }) => !isExtern);
    const addressOf = (variable: Variable, index: number): string =>
      variable.space === 'const'
        ? `(constantBank + ${this.#constantBank.slotOf(variable, variable).offset})`
        : `variable${index}`;
    this.#addresses = new Map(this.#variables.map((each, at) => [each, addressOf(each, at)]));
  }

  /** Adds a definition once, and returns the name that stands for NAME in it. */
  define(prefix: string, definition: string): string {
    return obtain(this.#definitions, definition, () => `${prefix}${this.#definitions.size}`);
  }

  /** An array that holds the offsets of an affine value. */
  tableOf(offsets: readonly bigint[]): string {
    return this.define('offsets', `static const s64 NAME[] = {${offsets.join(', ')}};`);
  }

  /** The C++ for an operand, if it is the same throughout a launch. It may use `launch`. */
  invariant(operand: Operand, kernel: Kernel): string | undefined {
    switch (operand.kind) {
      case 'register':
        return undefined;
      case 'constant':
        return literal(operand.value, operand.width);
      case 'special':
        if (operand.name === 'staticSharedBytes') return `${kernel.staticSharedBytes}u`;
        return IN_LAUNCH[operand.name];
      case 'address':
        if (operand.variable.space === 'shared') return 'launch.dynamicShared';
        return `(u64)${lookUp(this.#addresses, operand.variable)}`;
    }
  }

  get variables(): Translation['variables'] {
    return this.#variables.map(({ name }, at) => ({ name, symbol: `offload_variable_${at}` }));
  }

  /** All that goes before the kernels. */
  head(module: DecodedModule, { vectorBytes, isChecked }: TranslationRequest): string[] {
    return [
      `#define OFFLOAD_VECTOR_BYTES ${vectorBytes}`,
      ...(isChecked ? CHECKED : []),
      ...Array.from(this.headers, (header) => `#include "${header}"`),
      ...this.#defineVariables(),
      ...this.#link(module),
      ...Array.from(this.#definitions, ([text, name]) => text.replace('NAME', name)),
      ...this.#defineHandlers(),
    ];
  }

  #defineVariables(): string[] {
    // The extra byte is for the zero that ends a string. g++ takes no string for 256 MiB or more.
    const define = (name: string, bytes: number, alignment: number, initial: Uint8Array): string =>
      `alignas(${Math.max(alignment, 64)}) static char ${name}[${bytes + 1}]` +
      (initial.length > 0 ? ` = ${quote(initial)};` : ';');
    const { slots, bytes, alignment } = this.#constantBank;
    const constants = [...slots].filter(([{ initial }]) => initial.length > 0);
    const [last, { offset: lastOffset }] = constants.at(-1) ?? [undefined, { offset: 0 }];
    const bank = new Uint8Array(lastOffset + (last?.initial.length ?? 0));
    for (const [{ initial }, { offset }] of constants) bank.set(initial, offset);

    const lines = [define('constantBank', bytes, alignment, bank)];
    this.#variables.forEach((variable, at) => {
      const { name, space, bytes, alignment, initial } = variable;
      const address = lookUp(this.#addresses, variable);
      if (space !== 'const') lines.push(define(address, bytes, alignment, initial));
      const record = `offload_abi::kVariableTag, false, ${quote(name)}, ${address}, ${bytes}`;
      lines.push(
        `OFFLOAD_EXPORT const offload_abi::Variable offload_variable_${at} = {${record}};`,
      );
    });
    return lines;
  }

  /** Writes addresses into the variables that start with them, as the module loads. */
  #link({ addresses }: DecodedModule): string[] {
    // Using a variable of another module then faults.
    const addressOf = ({ target }: Relocation): string =>
      target.kind === 'function'
        ? literal(lookUp(addresses, target), 64)
        : `(u64)${this.#addresses.get(target) ?? '0'}`;
    const writes = this.#variables.flatMap((variable) =>
      variable.relocations.map((relocation) => {
        const { offset, bytes, shift, addend } = relocation;
        const value = `(${addressOf(relocation)} + ${literal(addend, 64)}) >> ${shift}`;
        return `  write<u${8 * bytes}>((u64)${lookUp(this.#addresses, variable)} + ${offset}, ${value});`;
      }),
    );
    if (writes.length === 0) return [];
    return ['__attribute__((constructor)) static void link() {', ...writes, '}'];
  }

  #defineHandlers(): string[] {
    if (!this.headers.has('interpreter.h')) return [];
    const names = Array.from(this.handlers.values(), (index) => `handler${index}`);
    return [
      ...Array.from(this.handlers, ([code, at]) => `OFFLOAD_HANDLER(${names[at]}) {\n${code}\n}`),
      `static const Handler handlers[] = {${[...names, 'nullptr'].join(', ')}};`,
    ];
  }
}

/** The places where one kernel may fault. prelude/ptx/abi.h describes them. */
export class Sites {
  readonly #indices = new Map([['{"", Site::kFirstLane}', 0]]);

  indexOf(place: string, stride: Stride): number {
    const text = `{${quote(place)}, ${typeof stride === 'number' ? stride : `Site::${stride}`}}`;
    return obtain(this.#indices, text, () => this.#indices.size);
  }

  define(name: string): string {
    return `static const Site ${name}[] = {${[...this.#indices.keys()].join(', ')}};`;
  }
}

export type Stride = number | 'kFirstLane' | 'kScattered';
