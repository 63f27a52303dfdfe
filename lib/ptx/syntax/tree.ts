// A PTX module as it is written, with every name resolved to what it names.

export type Space = 'global' | 'const' | 'shared' | 'local' | 'param';

/** Part of a variable's initial value that is the address of something else. */
export interface Relocation {
  readonly offset: number;
  /** How many bytes of the address go there, once it is shifted right by `shift` bits. */
  readonly bytes: number;
  readonly shift: number;
  readonly target: Variable | FunctionSyntax;
  readonly addend: bigint;
}

export interface Variable {
  readonly kind: 'variable';
  readonly name: string;
  readonly space: Space;
  /** This is zero for an `.extern` array of unknown size, which is dynamic shared memory. */
  readonly bytes: number;
  readonly alignment: number;
  /** It is declared here, and defined nowhere in the module. */
  readonly isExtern: boolean;
  /** The first bytes of its value. The rest are zero. */
  readonly initial: Uint8Array;
  readonly relocations: readonly Relocation[];
}

export interface DeclaredRegister {
  readonly kind: 'register';
  readonly name: string;
  /** A predicate has 1. */
  readonly bits: 1 | 8 | 16 | 32 | 64 | 128;
  /** As it is declared: 'b32', 'f32' or 'pred'. */
  readonly type: string;
}

export interface Label {
  readonly kind: 'label';
  readonly name: string;
}

/** Each register, variable, function and label is one object, wherever it is named. */
export type OperandSyntax =
  | DeclaredRegister
  | Variable
  | FunctionSyntax
  | Label
  | { readonly kind: 'integer'; readonly value: bigint }
  /** The bits of `0f…`, or those of the double for `0d…` and decimal forms. */
  | { readonly kind: 'float'; readonly bits: bigint; readonly width: 32 | 64 }
  /** A special register, without its percent sign: 'tid.x'. */
  | { readonly kind: 'special'; readonly name: string }
  /** `[base+offset]`. The base of an absolute address is an integer. */
  | { readonly kind: 'address'; readonly base: OperandSyntax; readonly offset: bigint }
  /** `name+offset` or `name[index]` outside brackets, with the offset in bytes. */
  | { readonly kind: 'offset'; readonly base: Variable; readonly offset: bigint }
  /** `{a, b}`, `a|b` and `(a, b)`. A vector register stands for a vector of its elements. */
  | { readonly kind: 'vector' | 'pair' | 'list'; readonly items: readonly OperandSyntax[] }
  | { readonly kind: 'not'; readonly operand: DeclaredRegister }
  /** `_` */
  | { readonly kind: 'sink' }
  /** The name of a `.branchtargets` list. */
  | { readonly kind: 'targets'; readonly labels: readonly Label[] }
  /** The name of a `.callprototype` or of a `.calltargets` list. */
  | { readonly kind: 'prototype'; readonly parameters: FunctionSyntax['parameters'] }
  /** Sound PTX that the CPU device has no use for. `what` names it: 'a texture'. */
  | { readonly kind: 'foreign'; readonly what: string };

export interface InstructionSyntax {
  readonly kind: 'instruction';
  /** `ld.shared::cta.u32` has the opcode 'ld', and the modifiers 'shared::cta' and 'u32'. */
  readonly opcode: string;
  readonly modifiers: readonly string[];
  readonly operands: readonly OperandSyntax[];
  readonly guard?: { readonly predicate: DeclaredRegister; readonly isNegated: boolean };
  /** Its line in the PTX. */
  readonly line: number;
  /** From the last `.loc`: 'sum.cu:7', or 'tree.cuh:3, inlined at sum.cu:7' with the outermost. */
  readonly place?: string;
  /** For checked code: the user's own lines that lead to it, with the innermost first. */
  readonly ownLines?: readonly string[];
  /** For checked code: it is inlined from CUB. */
  readonly isInCub?: boolean;
}

export interface FunctionSyntax {
  readonly kind: 'function';
  readonly name: string;
  readonly isKernel: boolean;
  readonly parameters: readonly (Variable | DeclaredRegister)[];
  readonly results: readonly (Variable | DeclaredRegister)[];
  /** Nested scopes are flattened. This is absent if the module does not define the function. */
  readonly body?: readonly (InstructionSyntax | Label)[];
  /** The directives between the parameters and the body, such as 'maxntid', with their numbers. */
  readonly directives: ReadonlyMap<string, readonly number[]>;
  readonly line: number;
}

export interface ModuleSyntax {
  /** 80 for `.target sm_80`. */
  readonly sm: number;
  /** Those of global and constant memory, wherever they are declared. */
  readonly variables: readonly Variable[];
  readonly functions: readonly FunctionSyntax[];
}
