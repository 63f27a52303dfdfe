// The functions that a kernel can reach, and the stack that they need.
import type { DecodedFunction, DecodedModule } from './decode.js';
import { UnsupportedPtx } from './errors.js';
import { roundUp, STACK_BYTES } from './function-builder.js';
import { components, isCycle, lookUp } from './graph.js';
import type { Block, Call, Slot } from './ir.js';
import type { FunctionSyntax } from './syntax/tree.js';

/** The host aligns local memory to this. */
const MOST_ALIGNMENT = 256;

export function callIn({ instructions }: Block): Call | undefined {
  const operation = instructions.at(-1)?.operation;
  return operation?.kind === 'call' ? operation : undefined;
}

const largest = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b), 0);

export class CallGraph {
  readonly root: DecodedFunction;
  /** Every frame starts on a multiple of this. */
  readonly alignment: number;
  readonly #module: DecodedModule;
  /** Callers come first. */
  readonly #functions: DecodedFunction[];
  readonly #cycles = new Map<DecodedFunction, object>();

  constructor(module: DecodedModule, kernel: FunctionSyntax) {
    this.#module = module;
    this.root = lookUp(module.functions, kernel);
    const groups = components(this.root, this.#calleesOf);
    for (const group of groups.filter((each) => isCycle(each, this.#calleesOf))) {
      for (const decoded of group) this.#cycles.set(decoded, group);
    }
    this.#functions = groups.flat();
    this.alignment = largest([8, ...this.#functions.map((each) => each.frameLayout.alignment)]);
    if (this.alignment > MOST_ALIGNMENT) {
      throw new UnsupportedPtx(`a local variable that is aligned to ${this.alignment} bytes`);
    }
  }

  callEachOther(one: DecodedFunction, other: DecodedFunction): boolean {
    return this.#cycles.has(one) && this.#cycles.get(one) === this.#cycles.get(other);
  }

  /** A pointer may lead to any function whose address is taken, and whose parameters fit. */
  candidatesFor(call: Call): { decoded: DecodedFunction; address?: bigint }[] {
    const { functions, addresses } = this.#module;
    if (call.callee) return [{ decoded: lookUp(functions, call.callee) }];
    const sizes = (slots: readonly Slot[]): string => slots.map(({ bytes }) => bytes).join();
    return [...addresses].flatMap(([syntax, address]) => {
      const decoded = syntax.isKernel ? undefined : functions.get(syntax);
      const fits =
        decoded &&
        sizes(decoded.parameters) === sizes(call.arguments) &&
        sizes(decoded.results) === sizes(call.results);
      return fits ? { decoded, address } : [];
    });
  }

  frameBytes({ frameLayout }: DecodedFunction): number {
    return roundUp(frameLayout.bytes, this.alignment);
  }

  /** The local memory of each thread. */
  localBytes(): number {
    const deepest = new Map<DecodedFunction, number>();
    for (const decoded of this.#functions.toReversed()) {
      const below = this.#calleesOf(decoded).map((callee) => deepest.get(callee) ?? 0);
      deepest.set(decoded, this.frameBytes(decoded) + largest(below));
    }
    const fixed = lookUp(deepest, this.root);
    if (fixed > STACK_BYTES) {
      throw new UnsupportedPtx(`${fixed} bytes of local memory`, {
        code: 'ERR_UNSUPPORTED',
        ending: `but a GPU allows ${STACK_BYTES}. Make its arrays smaller, or pass them as arguments.`,
      });
    }
    if (this.#cycles.size === 0 && !this.#functions.some((each) => each.usesAlloca)) return fixed;
    // A stack that grows is checked as it does, and any frames may follow the last check. The odd
    // size also keeps the threads' stacks out of each other's cache sets.
    const frames = this.#functions.reduce((sum, each) => sum + this.frameBytes(each), 0);
    return STACK_BYTES + frames + MOST_ALIGNMENT;
  }

  readonly #calleesOf = ({ blocks }: DecodedFunction): DecodedFunction[] =>
    blocks
      .flatMap((block) => callIn(block) ?? [])
      .flatMap((call) => this.candidatesFor(call).map(({ decoded }) => decoded));
}
