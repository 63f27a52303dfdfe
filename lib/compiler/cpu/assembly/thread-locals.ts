// Lays out a module's emulated thread-local variables, which are its shared memory and the state of
// the running thread. native/cpu/thread-locals.cc reads the table, and says why they are emulated.
import { CompilerFailure } from '../../compiler-failure.js';
import type { Assembly } from './assembly.js';

/** The compiler describes each variable in a record whose symbol starts so. */
const RECORD = '__emutls_v.';
const MENTION = /__emutls_v\.[^\s",()@+:;]+/g;
const ALIAS = /(?<=\.set )__emutls_v\.[^\s,]+/g;
/** The prelude's variables, and those that record whether a constructor has run. */
const STATE = /__offload|^_ZL\d+(?:threadIdx|blockIdx|blockDim|gridDim)\b|^_ZGV|__tls_guard/;
/** As on Linux, unused room round the shared variables makes the usual overruns harmless. */
const ROOM = { before: 8 << 10, after: 64 << 10 };

export interface ThreadLocal {
  readonly name: string;
  readonly size: number;
  readonly alignment: number;
  readonly record: string;
}

function threadLocalsIn(assembly: Assembly): ThreadLocal[] {
  return assembly.labels
    .filter(({ name }) => name.startsWith(RECORD))
    .map((label) => {
      const data = assembly.readData(label);
      const [size, alignment] = [0, 8].map((at) => Number(data.readBigUInt64LE(at)));
      return { name: label.name.slice(RECORD.length), size, alignment, record: label.written };
    });
}

const isShared = ({ name }: ThreadLocal): boolean => !STATE.test(name);

export const sharedVariablesIn = (assembly: Assembly): ThreadLocal[] =>
  threadLocalsIn(assembly).filter(isShared);

/** A variable that the table left out would silently share its place with another. */
function checkAllAreListed({ text }: Assembly, variables: readonly ThreadLocal[]): void {
  const listed = variables.flatMap(({ record }) => record.match(MENTION) ?? []);
  const known = new Set([...listed, ...(text.match(ALIAS) ?? [])]);
  const code = text.replace(/[ \t](?:#+|;|\.asci[iz])\s.*/g, '');
  const unlisted = code.match(MENTION)?.find((symbol) => !known.has(symbol));
  if (unlisted === undefined) return;
  throw new CompilerFailure(
    `The CPU device cannot find the definition of ${unlisted.slice(RECORD.length)} in what its ` +
      'compiler made. Check CXX and flags.cpu, or else report this.',
  );
}

/** The table, and the function by which the code finds a variable. */
export function threadLocalTable(assembly: Assembly, architecture: string): string[] {
  const variables = threadLocalsIn(assembly);
  checkAllAreListed(assembly, variables);
  let bytes = 0;
  const place = ({ size, alignment, record }: ThreadLocal): string => {
    const offset = Math.ceil(bytes / alignment) * alignment;
    bytes = offset + size;
    return `.quad ${record}, ${String(offset)}`;
  };
  const state = variables.filter((variable) => !isShared(variable)).map(place);
  bytes += ROOM.before;
  const shared = variables.filter(isShared).map(place);

  const table = `${assembly.prefix}offload_thread_locals`;
  const jump =
    architecture === 'aarch64'
      ? [`adrp x16, ${table}@PAGE`, `ldr x16, [x16, ${table}@PAGEOFF]`, 'br x16']
      : [`jmp *${table}(%rip)`];
  return [
    ...['.text', '.p2align 4', `${assembly.prefix}__emutls_get_address:`, ...jump],
    ...['.data', '.p2align 3', `.globl ${table}`, `${table}:`],
    `.quad 0, ${String(bytes + ROOM.after)}, ${table} + 32`,
    `.quad ${table} + ${String(32 + 16 * variables.length)}`,
    ...state,
    ...shared,
  ];
}
