// Tells the user's lines from the toolkit's, for the checker's findings. The names of files have lost
// their folders by now, so the C++ libraries are known by their namespaces.

const TOOLKIT_FUNCTION =
  /^_ZZ*N[KVRO]*(?:\d+_INTERNAL_\w+?)?(?:3cub|4cuda|6thrust|6nvcuda|18cooperative_groups)(?:\d|L\d)/;
const TOOLKIT_FILE =
  /^(?:(?:sm_\d+\w*|device_(?:\w+_)?functions|cuda_(?:[bf]+p?\d+|awbarrier\w*|pipeline\w*)|curand\w*|mma|(?:math|vector)_functions)\.h(?:pp)?|gpu-offload-prelude\.h)$/;
const MOST_LINES = 8;

/** A line of a function, and the call that the function is inlined at. */
export interface InlinedLine {
  readonly file: number;
  readonly line: number;
  /** The label of the function's symbol, if it is inlined. */
  readonly label?: string;
  readonly caller?: InlinedLine;
}

/**
 * Gives each line the user's own lines that lead to it, with the innermost first. Callers must come
 * before their callees. The outermost line counts as the user's, for want of a better one.
 */
export function findOwnLines(
  lines: readonly InlinedLine[],
  files: ReadonlyMap<number, string>,
  symbols: ReadonlyMap<string, string>,
): Map<InlinedLine, readonly string[]> {
  const inToolkit = new Set(
    [...symbols].filter(([, symbol]) => TOOLKIT_FUNCTION.test(symbol)).map(([label]) => label),
  );
  const chains = new Map<InlinedLine, readonly string[]>();
  for (const each of lines) {
    const outer = (each.caller && chains.get(each.caller)) ?? [];
    const file = files.get(each.file);
    const isToolkits = TOOLKIT_FILE.test(file ?? '') || inToolkit.has(each.label ?? '');
    const place = `${file ?? ''}:${each.line}`;
    const isNew = file !== undefined && each.line > 0 && place !== outer.at(0);
    const isOwn = isNew && (outer.length === 0 || !isToolkits);
    chains.set(each, isOwn ? [place, ...outer].slice(0, MOST_LINES) : outer);
  }
  return chains;
}
