// The sizes past which PTX is refused. All are far above what a compiler writes.

/** Of scopes, parentheses and array dimensions. It bounds the stack, and the cost of a look-up. */
export const MAX_DEPTH = 256;
export const MAX_NUMBER_LENGTH = 1024;
export const MAX_VARIABLE_BYTES = 2 ** 40;
/** Of alignments, ranges of names, line numbers and the other numbers in directives. */
export const MAX_COUNT = 2 ** 32 - 1;
