// Tells the user's lines from the toolkit's, for the checker's findings. The names of files have lost
// their folders by now, so the C++ libraries are known by their namespaces.

const TOOLKIT_FUNCTION =
  /^_ZZ*N[KVRO]*(?:\d+_INTERNAL_\w+?)?(3cub|4cuda|6thrust|6nvcuda|18cooperative_groups)(?:\d|L\d)/;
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

export interface Origin {
  /** The user's own lines that lead there, with the innermost first. */
  readonly ownLines: readonly string[];
  readonly isInCub: boolean;
}

const NOWHERE: Origin = { ownLines: [], isInCub: false };

/** Callers must come before their callees. An outermost line is the user's, for want of a better. */
export function findOrigins(
  lines: readonly InlinedLine[],
  files: ReadonlyMap<number, string>,
  symbols: ReadonlyMap<string, string>,
): Map<InlinedLine, Origin> {
  const libraries = new Map(
    Array.from(symbols, ([label, symbol]) => [label, TOOLKIT_FUNCTION.exec(symbol)?.[1]]),
  );
  const origins = new Map<InlinedLine, Origin>();
  for (const each of lines) {
    const { ownLines: outer, isInCub } = (each.caller && origins.get(each.caller)) ?? NOWHERE;
    const [file, library] = [files.get(each.file), libraries.get(each.label ?? '')];
    const isToolkits = library !== undefined || TOOLKIT_FILE.test(file ?? '');
    const place = `${file ?? ''}:${each.line}`;
    const isNew = file !== undefined && each.line > 0 && place !== outer.at(0);
    const isOwn = isNew && (outer.length === 0 || !isToolkits);
    origins.set(each, {
      ownLines: isOwn ? [place, ...outer].slice(0, MOST_LINES) : outer,
      isInCub: library === '3cub' || (isToolkits && isInCub),
    });
  }
  return origins;
}
