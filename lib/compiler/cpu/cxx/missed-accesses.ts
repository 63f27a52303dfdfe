// Adds to clang's IR the hooks that its ThreadSanitizer leaves out. It has none for an access of an
// odd size, such as a uchar3's, or for most accesses to a local array. Nor does it tell the alignment
// of a vector type, and -fsanitize=alignment would keep clang from fusing multiply-adds.
import type { Steps } from '../../../base/task.js';
import { forEachInSlices } from './time-slices.js';

/** As `__offload_access` in prelude/hooks.h takes them. */
const Use = { read: 0, write: 1, volatileRead: 2, volatileWrite: 3 } as const;
const MOST_ALIGNMENT = 16;

const INSTRUMENTED = /^attributes (#\d+) = .*\bsanitize_thread\b/gm;
const HOOK = /call void @__tsan_\w*(?:read|write|update)/;
const LOAD_OR_STORE = /^ +(?:%\S+ = (load)|store) (?!atomic )(volatile )?(.*), align (\d+)/;
const BYTES_FUNCTION = /call void @llvm\.mem(set|cpy|move)\.[\w.]+\((.*), i1 (?:true|false)\)/;
const ATTRIBUTE =
  / (?:noundef|nonnull|noalias|nocapture|readonly|writeonly|align \d+|dereferenceable\w*\(\d+\))(?= )/g;
const SCALAR_BYTES: Partial<Record<string, number>> = { half: 2, float: 4, double: 8, ptr: 8 };

/** Splits a list of operands, which may be constant expressions with commas of their own. */
function operandsOf(list: string): string[] {
  const operands = [''];
  let depth = 0;
  for (const [part] of list.matchAll(/"[^"]*"|, |[^]/g)) {
    if ('([{<'.includes(part)) depth++;
    if (')]}>'.includes(part)) depth--;
    if (part === ', ' && depth === 0) operands.push('');
    else operands[operands.length - 1] += part;
  }
  return operands;
}

/** The size of the type that `operand` starts with, unless that is a struct or an array. */
function sizeOf(operand: string): number | undefined {
  if (/^\S+\*/.test(operand)) return SCALAR_BYTES.ptr;
  const [, count = '1', type = ''] = /^(?:<(\d+) x )?(\w+)/.exec(operand) ?? [];
  const bytes = /^i\d+$/.test(type) ? Math.ceil(Number(type.slice(1)) / 8) : SCALAR_BYTES[type];
  return bytes === undefined ? undefined : bytes * Number(count);
}

interface Access {
  readonly use: number;
  readonly pointer: string;
  readonly bytes: string;
  readonly alignment: number;
  /** It has a hook already, so it matters only if it is misaligned. */
  readonly isTold?: boolean;
}

function accessesOf(line: string, previous: string): Access[] {
  const simple = LOAD_OR_STORE.exec(line);
  if (simple) {
    const [value, pointer] = operandsOf(simple[3]);
    const [bytes, alignment, isTold] = [sizeOf(value), Number(simple[4]), HOOK.test(previous)];
    if (bytes === undefined || (isTold && alignment <= Math.min(bytes, 8))) return [];
    const [read, write] = simple[2] ? [Use.volatileRead, Use.volatileWrite] : [Use.read, Use.write];
    const use = simple[1] ? read : write;
    return [{ use, pointer, bytes: `i64 ${String(bytes)}`, alignment, isTold }];
  }
  const call = BYTES_FUNCTION.exec(line);
  if (call === null) return [];
  const [target, source, bytes] = operandsOf(call[2]);
  const access = (use: number, operand: string): Access => ({
    use,
    pointer: operand.replace(ATTRIBUTE, ''),
    bytes,
    alignment: Number(/ align (\d+)/.exec(operand)?.[1] ?? 1),
  });
  return [...(call[1] === 'set' ? [] : [access(Use.read, source)]), access(Use.write, target)];
}

export function* addMissedHooks(ir: string): Steps<string> {
  const instrumented = new Set(Array.from(ir.matchAll(INSTRUMENTED), ([, group]) => group));
  const result: string[] = [];
  // This is undefined in a function that is not instrumented.
  let locals: Set<string> | undefined;
  yield* forEachInSlices(ir.split('\n'), (line) => {
    if (line.startsWith('define ')) {
      locals = line.match(/#\d+/g)?.some((group) => instrumented.has(group))
        ? new Set()
        : undefined;
    }
    const local = /^ +(%\S+) = alloca /.exec(line)?.[1];
    if (local !== undefined) locals?.add(local);
    const place = /, !dbg !\d+/.exec(line)?.[0] ?? '';
    for (const each of locals ? accessesOf(line, result.at(-1) ?? '') : []) {
      const { use, pointer, bytes, alignment, isTold = false } = each;
      // A whole local is no guarded array, and clang's own constants are none of the kernel's memory.
      const name = pointer.slice(pointer.lastIndexOf(' ') + 1);
      if (locals?.has(name) === true || pointer.includes('@__const.')) continue;
      const numbers = [use, Math.min(alignment, MOST_ALIGNMENT), Number(isTold)];
      const operands = [...numbers.map((number) => `i32 ${String(number)}`), bytes, pointer];
      result.push(
        `  call void (i32, i32, i32, i64, ...) @__offload_access(${operands.join(', ')})${place}`,
      );
    }
    result.push(line);
  });
  return result.join('\n');
}
