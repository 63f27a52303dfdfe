// A kernel as one device has it: its handle, its limits, and where each argument goes.
import { OffloadError } from '../base/errors.js';
import { formatSignature } from '../compiler/signatures/signature.js';
import type { DataType } from '../images/data-type.js';
import type { Manifest, Parameter } from '../images/image.js';
import type { BoundGlobal } from '../mapping/permanent.js';
import { type Flag, OffsetTable } from '../native/layouts/commands.js';
import type { FunctionInfo } from '../native/modules.js';
import { heap, namedWords } from '../shared/heap.js';
import { Form, type Layout, layoutOfParameter } from '../structs/layout.js';
import type { Pointer } from '../tools/tools.js';
import { reachOf } from './reach.js';

/** CUDA's own limit. */
export const MOST_ARGUMENT_BYTES = 32764;

export interface Slot {
  readonly parameter: Parameter;
  readonly offset: number;
  readonly layout: Layout;
}

/** Kernels with the same offsets share one table, which is never freed. */
function offsetTableOf(slots: readonly Slot[]): number {
  const offsets = slots.map(({ offset }) => offset);
  const table = namedWords(`offsets ${offsets.join()}`, OffsetTable.Words + offsets.length);
  heap.words[table + OffsetTable.Count] = offsets.length;
  heap.words.set(offsets, table + OffsetTable.Words);
  return table;
}

type LoadFacts = Pick<LoadedKernel, 'epoch' | 'globals' | 'checkedVariables'> & {
  readonly manifests: readonly Manifest[];
};

interface Signature {
  readonly parameters: readonly Parameter[];
  /** The list in the kernel's manifest. */
  readonly types: readonly DataType[] | undefined;
  /** False for parameters that a compiler described. */
  readonly isFromUser: boolean;
}

export class LoadedKernel {
  readonly name: string;
  readonly info: FunctionInfo;
  /**
   * The start of the device in which the kernel was loaded. After a shutdown it must load again.
   */
  readonly epoch: number;
  readonly globals: readonly BoundGlobal[];
  readonly checkedVariables: readonly Pointer[];
  /** Those of its Launch commands. */
  readonly flags: Flag;
  readonly slots: readonly Slot[];
  readonly argumentBytes: number;
  /** Whether it takes only numbers, and pointers that no object or JavaScript array could fill. */
  readonly isFlat: boolean;
  /**
   * The heap index of the parameters' offset table. It is zero if a user gave the parameters and
   * the driver could not confirm them.
   */
  readonly offsets: number;

  constructor(
    name: string,
    info: FunctionInfo,
    load: LoadFacts,
    { parameters, types, isFromUser }: Signature,
  ) {
    this.name = name;
    this.info = info;
    this.epoch = load.epoch;
    this.globals = load.globals;
    this.checkedVariables = load.checkedVariables;
    this.flags = reachOf(load.manifests, parameters);
    let end = 0;
    this.slots = parameters.map((parameter) => {
      const offset = Math.ceil(end / parameter.alignment) * parameter.alignment;
      end = offset + parameter.size;
      return { parameter, offset, layout: layoutOfParameter(parameter, types) };
    });
    this.argumentBytes = end;
    this.isFlat = this.slots.every(
      ({ layout: { form, inner } }) =>
        form === Form.Scalar || (form === Form.Pointer && inner === undefined),
    );
    if (end > MOST_ARGUMENT_BYTES) {
      throw new OffloadError(
        'ERR_UNSUPPORTED',
        `The parameters of ${this.signature} take ${end} bytes, but a kernel can have ` +
          `${MOST_ARGUMENT_BYTES}. Pass the large ones by pointer.`,
      );
    }
    if (isFromUser) this.#checkAgainstImage();
    this.offsets = isFromUser && info.parameters === undefined ? 0 : offsetTableOf(this.slots);
  }

  get signature(): string {
    const parameters = this.slots.map(({ parameter }) => parameter);
    return formatSignature(this.name, parameters);
  }

  /** Checks a user's `params`, since a wrong layout would give the kernel wild pointers. */
  #checkAgainstImage(): void {
    const actual = this.info.parameters;
    if (actual === undefined) return;
    const fits = ({ offset, parameter }: Slot, index: number): boolean =>
      actual[index].offset === offset && actual[index].size === parameter.size;
    if (actual.length === this.slots.length && this.slots.every(fits)) return;
    throw new OffloadError(
      'ERR_INVALID_ARGUMENT',
      `The params given, ${this.signature}, do not fit the image, whose kernel has ` +
        `${actual.length} parameters of [${actual.map(({ size }) => size).join(', ')}] bytes.`,
    );
  }
}
