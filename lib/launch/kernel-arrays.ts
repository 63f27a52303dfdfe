// Describes a kernel's pointers for tools. It runs under the lock, once they are bound.
import type { Span } from '../arrays/device-array.js';
import { typeOfClause } from '../mapping/clause.js';
import type { Item } from '../mapping/plan.js';
import { blockOf, deviceAddressIn, nameOf } from '../mapping/table.js';
import { isDivided, NOT_POOLED, placeIn, sizeClassOfBlock } from '../memory/block.js';
import type { LoadedKernel } from '../modules/loaded-kernel.js';
import type { Details } from '../tools/operations.js';
import type { Pointer } from '../tools/tools.js';
import type { Held, KernelArray } from '../types.js';
import type { Arguments } from './arguments.js';
import type { Bindings } from './bindings.js';

type Use = Pick<KernelArray, 'parameter' | 'readOnly'>;

function useOfView(packed: Arguments, item: number): Use {
  const { layouts, offsets } = packed.viewPointers;
  const parameter = packed.pathAt(layouts[item], offsets[item]);
  return { parameter, readOnly: packed.isViewReadOnly(item) };
}

export function describeKernel(
  kernel: LoadedKernel,
  packed: Arguments,
  { tookFastPath, blocks, blockCount }: Bindings,
): Details {
  const { plan, arrays, arrayPointers, arrayCount } = packed;
  const describeView = tookFastPath ? describePresent : describeItem;
  const described = [];
  for (let i = 0; i < plan.itemCount; i++) {
    described.push(describeView(useOfView(packed, i), plan.items[i]));
  }
  for (let i = 0; i < arrayCount; i++) {
    const layout = arrayPointers.layouts[i];
    const parameter = packed.pathAt(layout, arrayPointers.offsets[i]);
    described.push(describeSpan({ parameter, readOnly: layout.isReadOnly }, arrays[i] as Span));
  }
  const bound = described.filter((array) => array !== undefined);
  return { name: kernel.name, arrays: bound, globals: blocks.slice(bound.length, blockCount) };
}

/**
 * The arrays among a kernel's `details`, with the managed views and the module's variables. Each
 * table has bounds of its own.
 */
export function describePointers(
  kernel: LoadedKernel,
  packed: Arguments,
  { arrays = [] }: Details,
): Pointer[] {
  const { plan } = packed;
  const tables = packed.tables.map((table) => ({
    parameter: packed.pathAt(table.pointer, table.pointerOffset),
    name: undefined,
    bytes: table.end - table.start,
    address: packed.addressOf(table),
  }));
  const pointers = arrays
    .map(({ parameter, name, bytes, deviceAddress }) => {
      return { parameter, name, bytes, address: Number(deviceAddress) };
    })
    .filter(({ address }) => address !== tables.at(0)?.address);
  for (let i = 0; i < plan.itemCount; i++) {
    const { group, start, end, name } = plan.items[i];
    if (group !== undefined || end === start) continue;
    const { parameter } = useOfView(packed, i);
    pointers.push({ parameter, name, bytes: end - start, address: start });
  }
  return [...pointers, ...tables, ...kernel.checkedVariables];
}

/** Returns undefined for a view that is empty or managed, since it has no block. */
function describeItem({ parameter, readOnly }: Use, item: Item): KernelArray | undefined {
  const { group, start, end } = item;
  if (group === undefined) return undefined;
  const { block, mapping, deviceOffset } = group;
  const ownsBlock = !isDivided(block) && sizeClassOfBlock(block) !== NOT_POOLED;
  return {
    parameter,
    readOnly,
    clause: typeOfClause(item.mapType) as Held,
    name: item.name ?? (mapping === 0 ? undefined : nameOf(mapping)),
    memoryId: block,
    deviceAddress: BigInt(start + deviceOffset),
    bytes: end - start,
    endAddress: ownsBlock ? BigInt(group.end + deviceOffset) : undefined,
  };
}

/** For a view that the fast path bound, which is in no group. */
function describePresent({ parameter, readOnly }: Use, { host, name, mapType }: Item): KernelArray {
  const mapping = host.lastMapping;
  return {
    parameter,
    readOnly,
    clause: typeOfClause(mapType) as Held,
    name: name ?? nameOf(mapping),
    memoryId: blockOf(mapping),
    deviceAddress: BigInt(deviceAddressIn(mapping, host)),
    bytes: host.bytes,
    endAddress: undefined,
  };
}

/** Returns undefined for an empty array. */
function describeSpan({ parameter, readOnly }: Use, span: Span): KernelArray | undefined {
  if (span.bytes === 0) return undefined;
  const { block, bytes, name, isMapping } = span.buffer;
  return {
    parameter,
    readOnly,
    clause: undefined,
    name,
    memoryId: block,
    deviceAddress: BigInt(span.address),
    bytes: span.bytes,
    endAddress: isMapping ? undefined : BigInt(placeIn(block, bytes) + bytes),
  };
}
