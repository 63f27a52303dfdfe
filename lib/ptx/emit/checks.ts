// Writes the calls that tell the checker of a load or a store. prelude/ptx/checks.h has them.
import type { Affine } from '../affine.js';
import type { Check, Instruction, NamedArray } from '../ir.js';
import type { Kernel } from '../kernel.js';
import { strideOf } from '../patterns.js';
import type { GangWriter } from './gang-writer.js';
import { literal, quote } from './text.js';

const SPACES = { shared: 'Shared', global: 'Global', local: 'Local', generic: 'Generic' };

/** The arguments that every call begins with. */
function leadingArguments(writer: GangWriter, instruction: Instruction, check: Check): string {
  const { use, space, bytes, count } = check;
  const form = `{checks::Kind::${use}, checks::Space::${SPACES[space]}, ${bytes}, ${count}}`;
  const name = writer.module.define('form', `constexpr checks::Form NAME = ${form};`);
  return `work, ${name}, ${writer.siteOf(instruction)}, ${writer.mask}`;
}

export function writeCheck(writer: GangWriter, instruction: Instruction, check: Check): void {
  const { operands } = instruction;
  const leading = leadingArguments(writer, instruction, check);
  const address = writer.valueOf(operands[0]);
  const stride = strideOf(address);
  if (check.array) {
    writeLocalCheck(writer, instruction, check, check.array);
  } else if (stride === undefined) {
    writer.pass(operands, 0);
    writer.write(`checks::scattered(${leading}, ${writer.offsetOf(check)}, io);`);
  } else {
    const { base, wrapped, value } = writer.scalarOf(operands[0], address as Affine);
    const start = check.space === 'shared' ? `launch.shared + (s32)${base}` : base;
    const at = `${start} + ${writer.offsetOf(check)}`;
    const quick = writer.hasQuickChecks && !value.wrap && quickHookFor(check, Number(stride));
    writer.pass(operands.slice(1), 0);
    writer.write(
      quick
        ? `checks::${quick}(${leading}, ${at});`
        : `checks::strided(${leading}, ${at}, ${stride}, ${wrapped}, ${literal(value.wrap, 64)}, io);`,
    );
  }
}

function quickHookFor({ use, space, bytes, count }: Check, stride: number): string | undefined {
  if (use !== 'Read' || (space !== 'shared' && space !== 'global')) return undefined;
  return stride === 0 ? 'readSame' : stride === bytes * count ? 'readAdjacent' : undefined;
}

/** If every lane has the same index, one test shows that all is well. */
function writeLocalCheck(
  writer: GangWriter,
  instruction: Instruction,
  check: Check,
  array: NamedArray,
): void {
  const { operands } = instruction;
  const bounds = `{${quote(array.name)}, ${array.offset}, ${array.bytes}}`;
  const name = writer.module.define('array', `constexpr checks::Array NAME = ${bounds};`);
  const values = operands.map((operand) => writer.valueOf(operand));
  const [ours, frames] = values.map((value) =>
    value === 'varying' || value.wrap ? undefined : value.offsets.join(),
  );
  const offset = writer.offsetOf(check);
  if (ours !== undefined && ours === frames) {
    const [address, frame] = operands.map((operand) => writer.nameOf(operand));
    const size = check.bytes * check.count;
    writer.write(`if (checks::strays(${address} + ${offset}, ${size}, ${frame}, ${name}))`);
  }
  writer.write('{');
  writer.pass(operands, 0);
  const leading = leadingArguments(writer, instruction, check);
  writer.write(`checks::inArray(${leading}, ${offset}, io, ${name}); }`);
}

/** What a checked kernel does before it runs a block. */
export function declareShared({ sharedArrays, hasDynamicShared }: Kernel): string {
  const arrays = sharedArrays.map(
    ({ name, offset, bytes }) => `{${quote(name)}, (u64)work->shared + ${offset}, ${bytes}}, `,
  );
  return `const checks::Array arrays[] = {${arrays.join('')}{}}; checks::declareShared(work, arrays, ${arrays.length}, ${String(hasDynamicShared)}); `;
}
