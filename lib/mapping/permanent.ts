// Mappings that ignore counts: associations, and the globals of modules.
import { noteAssociation } from '../arrays/associations.js';
import { checkLive, DeviceArray, requireLive, type Span } from '../arrays/device-array.js';
import { OffloadError } from '../base/errors.js';
import { NO_BYTES } from '../commands/writer.js';
import { poisonWordOf } from '../memory/block.js';
import { areCompatible } from '../memory/element-types.js';
import { describeView, type HostView, toHostView } from '../memory/host-view.js';
import { Flag, Opcode, WORDS_PER_COMMAND } from '../native/layouts/commands.js';
import type { VariableInfo } from '../native/modules.js';
import { Count, totalOf } from '../shared/holders.js';
import { contains, isExactly } from '../shared/range-tree.js';
import { isLive, serialOf } from '../shared/records.js';
import { type Details, traced } from '../tools/operations.js';
import { Access, type CommandEncoder } from '../transactions/encoder.js';
import type { Retry } from '../transactions/retry.js';
import type { Completion, Submission } from '../transactions/transactions.js';
import {
  blockOf,
  describeMapping,
  deviceAddressOf,
  isGlobal,
  isPermanent,
  type MappingTable,
  notPresent,
  partialOverlap,
} from './table.js';

const invalid = (message: string): OffloadError =>
  new OffloadError('ERR_INVALID_ARGUMENT', message);

function alreadyMapped(host: HostView, name: string | undefined, mapping: number): OffloadError {
  const orElse = name === undefined ? '' : ', or await device.load(module) before mapping a global';
  return new OffloadError(
    'ERR_IN_USE',
    `There is already a mapping of ${describeMapping(mapping)}, which holds ` +
      `${describeView(host, name)}. End that mapping first${orElse}.`,
  );
}

function checkAssociation(host: HostView, { buffer, arrayClass, bytes }: Span): void {
  if (buffer.isMapping) throw invalid('associate needs an array from allocate, not from mapped.');
  if (host.bytes !== bytes) {
    throw invalid(`associate needs equal byte lengths, but got ${host.bytes} and ${bytes}.`);
  }
  const [ours, theirs] = [host.type, arrayClass.type];
  if (!areCompatible(ours, theirs)) {
    throw invalid(`associate needs one element type, but got ${ours.name} and ${theirs.name}.`);
  }
}

const detailsOf = (host: HostView, span?: Span) => (): Details => ({
  bytes: host.bytes,
  hostAddress: BigInt(host.start),
  ...(span && { name: span.buffer.name, deviceAddress: BigInt(span.address) }),
});

export interface BoundGlobal {
  readonly mapping: number;
  readonly serial: number;
  readonly block: number;
}

export class PermanentMappings {
  readonly #encoder: CommandEncoder;
  readonly #table: MappingTable;

  constructor(encoder: CommandEncoder, table: MappingTable) {
    this.#encoder = encoder;
    this.#table = table;
  }

  associate(view: unknown, array: unknown): void {
    const { transactions } = this.#encoder;
    const host = toHostView('The view to associate', view).require();
    const span = DeviceArray.spanOn(transactions.device, 'The array to associate', array);
    checkAssociation(host, span);
    this.#refuseManaged(host);
    const { buffer, address } = span;
    const link = (): Retry | undefined => {
      requireLive(span);
      if (host.require().isEmpty) return undefined;
      const retry = this.#table.retryIfOutlived(host);
      if (retry !== undefined || this.#existing(host, undefined, address) !== 0) return retry;
      transactions.pool.share(buffer.block, span.bytes !== buffer.bytes);
      // The device array must not be collected while the view is associated with it.
      const anchor = { buffer: host.buffer, deviceBuffer: buffer };
      const { block, name } = buffer;
      const mapping = this.#table.create(host, block, address, name, Count.Permanent, anchor);
      noteAssociation(buffer, mapping);
      return undefined;
    };
    traced('associate', transactions.device, detailsOf(host, span), () => {
      checkLive(span);
      void transactions.run(undefined, 0, link, undefined);
    });
  }

  disassociate(view: unknown): void {
    const { device, state } = this.#encoder.transactions;
    const host = toHostView('The view to disassociate', view).requireRange();
    traced('disassociate', device, detailsOf(host), () => {
      if (host.isEmpty || state.ifRunning(() => this.#unlink(host))) return;
      throw notPresent(host, undefined, device.id);
    });
  }

  /**
   * Maps the view onto a variable and uploads it, unless another thread has. Undefined if the device
   * has shut down since `epoch`.
   */
  bindGlobal(
    submission: Submission,
    epoch: number,
    name: string,
    host: HostView,
    { address, bytes }: VariableInfo,
  ): BoundGlobal | undefined {
    const { transactions } = this.#encoder;
    if (host.require(name).bytes !== bytes) {
      throw invalid(`The global "${name}" has ${bytes} bytes, but its view has ${host.bytes}.`);
    }
    this.#refuseManaged(host);
    let bound: BoundGlobal | undefined;
    const bind = (): Retry | undefined => {
      if (transactions.state.store.generation !== epoch) return undefined;
      const retry = this.#table.retryIfOutlived(host.require(name));
      if (retry !== undefined) return retry;
      let mapping = this.#existing(host, name, address);
      if (mapping === 0) {
        const block = transactions.pool.standInForVariable();
        mapping = this.#table.create(host, block, address, name, Count.Permanent, host);
        this.#encoder.transfer({
          isDownload: false,
          block,
          access: Access.Exclusive,
          // No call waits for this upload. If it fails, the calls that use the global report that.
          flags: Flag.Overwrites | Flag.Quiet,
          view: host.view,
          name,
          device: address,
          host: host.start,
          bytes,
          rows: 1,
          pitch: bytes,
        });
      } else {
        this.#table.holders.add(mapping, Count.Permanent, host);
      }
      bound = { mapping, serial: serialOf(mapping), block: blockOf(mapping) };
      return undefined;
    };
    void transactions.runIfRunning(submission, WORDS_PER_COMMAND, bind, undefined);
    return bound;
  }

  /** Settles after the globals' uploads, and rejects if one failed. */
  awaitGlobals(submission: Submission, globals: readonly BoundGlobal[]): Completion {
    const { transactions } = this.#encoder;
    const check = (): undefined => {
      for (const { mapping, serial, block } of globals) {
        if (!isLive(mapping, serial)) continue;
        this.#encoder.acquire(block, Access.Shared);
        transactions.writer.transfer(Opcode.Download, poisonWordOf(block), NO_BYTES);
        this.#encoder.mark(block, Access.Shared);
      }
    };
    return transactions.runIfRunning(
      submission,
      globals.length * WORDS_PER_COMMAND,
      check,
      undefined,
    );
  }

  unbindGlobal(host: HostView, { address }: VariableInfo): void {
    this.#encoder.transactions.state.ifRunning(() => {
      const mapping = this.#table.overlapping(host);
      if (mapping === 0 || !isGlobal(mapping) || deviceAddressOf(mapping) !== address) return;
      this.#table.holders.releaseOwn(mapping, Count.Permanent);
      this.#table.endIfUnused(mapping);
    });
  }

  #refuseManaged(host: HostView): void {
    if (host.managedOn !== this.#encoder.transactions.state.handle) return;
    throw invalid('A managed array has no separate device copy. Use an ordinary array here.');
  }

  /** The mapping that the caller wants, if it exists already, or zero. Throws if another is there. */
  #existing(host: HostView, name: string | undefined, address: number): number {
    const mapping = this.#table.overlapping(host);
    if (mapping === 0) return 0;
    if (!contains(mapping, host)) throw partialOverlap(host, name, mapping);
    const isSame = isExactly(mapping, host) && deviceAddressOf(mapping) === address;
    if (isSame && isPermanent(mapping)) return mapping;
    throw alreadyMapped(host, name, mapping);
  }

  #unlink(host: HostView): boolean {
    const mapping = this.#table.overlapping(host);
    if (mapping === 0) return false;
    if (!contains(mapping, host)) throw partialOverlap(host, undefined, mapping);
    const what = `The mapping of ${describeMapping(mapping)}`;
    if (isGlobal(mapping))
      throw invalid(`${what} is a global. It ends when its module is unregistered.`);
    if (!isPermanent(mapping))
      throw invalid(`${what} is not an association. End it with exitData.`);
    if (!isExactly(mapping, host))
      throw invalid(`${what} is larger than this view. Pass all of it.`);
    if (totalOf(mapping, Count.Hold) > 0) {
      throw new OffloadError(
        'ERR_IN_USE',
        `${what} is held by a region or a graph. End that first.`,
      );
    }
    this.#table.end(mapping);
    return true;
  }
}
