// Lays out a checked module's static shared variables, by editing the compiler's assembly. Only that
// lists them in every form, with each instance of a template. They go in one window, with a gap round
// each, and a table tells prelude/checked.h of their names and bounds.
import { variableName } from './shared-memory.js';

/** The gap at each end of the window. */
const MARGIN_BYTES = 64 << 10;
/** Each OS thread has a copy of the window, so many variables get narrower gaps. */
const GAP_BYTES = { most: 16 << 10, least: 256, total: 2 << 20 };

const WINDOW = '.section .tbss,"awT",%nobits';
const STATE = '.section .tdata,"awT",%progbits';
/** With -fdata-sections, this matches a zeroed thread-local variable up to its label. */
const VARIABLE = /^\s*\.section\s+"?\.tbss\..*\n((?:\s+\..*\n)*)("?([^\s":]+)"?):/gm;
const SIZE = /^\s*\.size\s+(\S+), (\d+)$/gm;
/** These record whether a variable's constructor has run. */
const GUARD = /^(?:_ZGV|__tls_guard)/;

const label = (name: string): string =>
  `.globl ${name}\n.hidden ${name}\n.type ${name},%object\n${name}:`;

/** `assembly` has a character for each byte. */
export function layOutShared(assembly: string): string {
  const sizes = new Map(Array.from(assembly.matchAll(SIZE), ([, symbol, size]) => [symbol, size]));
  const share = GAP_BYTES.total / (assembly.match(VARIABLE)?.length ?? 1);
  const gap = Math.floor(Math.max(GAP_BYTES.least, Math.min(GAP_BYTES.most, share)));
  const names: string[] = [];
  const rows: string[] = [];
  const place = (_: string, directives: string, written: string, symbol: string): string => {
    if (GUARD.test(symbol)) return `${STATE}\n${directives}${written}:`;
    const [start, name] = ['start', 'name'].map(
      (part) => `.Loffload_${part}${String(rows.length)}`,
    );
    const bytes = Buffer.from(`${variableName(Buffer.from(symbol, 'latin1').toString())}\0`);
    names.push(`${name}: .byte ${bytes.join()}`);
    rows.push(`.quad ${name}, ${start} - __offload_window, ${sizes.get(written) ?? '0'}`);
    return `${WINDOW}\n.zero ${String(gap)}\n${directives}${start}:\n${written}:`;
  };
  const body = assembly.replace(VARIABLE, place);
  const margin = `.zero ${String(rows.length > 0 ? MARGIN_BYTES : 0)}`;
  return [
    ...[STATE, label('__offload_state'), WINDOW, label('__offload_window'), margin, '.text'],
    body,
    ...[WINDOW, margin, label('__offload_window_end'), '.zero 1'],
    ...[STATE, '.balign 8', label('__offload_arrays'), ...rows],
    ...[label('__offload_array_count'), `.long ${String(rows.length)}`],
    ...['.section .rodata', ...names, ''],
  ].join('\n');
}
