// OFFLOAD_CHECK=1. Each call waits for its own commands before it returns, so the checker reads host
// bytes that nothing else is changing, and finds the same mistakes in every run.
import { isPending, tailOf } from '../../commands/ring.js';
import { nativeQueues } from '../../native/queues.js';
import { nodeThreadId } from '../../shared/thread.js';
import { attachWithHooks } from '../../tools/tools.js';
import type { ClauseOutcome, Device, Operation, Tool } from '../../types.js';
import { bytesFrom, describeType, EVERYTHING, type Range } from '../host-bytes.js';
import { labelOf, quoted } from '../labels.js';
import { Touches } from '../touches.js';
import { Guards } from './guards.js';
import { MappingState, rangeOf } from './mapping-state.js';
import { tell } from './mistakes.js';
import { PendingCopies } from './pending-copies.js';

/** A kernel may be waiting for this very thread, through managed memory. */
const LONGEST_WAIT_MS = 2000;
const MAPPING_CALLS = new Set(['enterData', 'exitData', 'update', 'launch']);

/** From `address` to the end of the operation's last run of bytes. */
function spanOf({ bytes = 0, strided }: Operation, address: bigint | undefined): Range {
  const length = strided ? (strided.runs - 1) * strided.step + bytes / strided.runs : bytes;
  return { start: Number(address), end: Number(address) + length };
}

class Checker implements Tool<void> {
  readonly guards = new Guards();
  readonly #devices = new Set<Device>();
  readonly pending = new PendingCopies(this.#devices);
  readonly #touches = new Touches('check');
  readonly #states = new Map<number, MappingState>();
  /** For each open operation, those that have ended inside it. */
  readonly #parts: Operation[][] = [];
  /** Queues that outlasted a wait, with their kernels. None is waited for again until it is idle. */
  readonly #slowQueues = new Map<number, Operation[]>();

  begin({ device, parentId }: Operation): void {
    this.#devices.add(device);
    if (parentId === undefined) {
      this.pending.beforeCall();
      for (const queue of this.#slowQueues.keys()) this.#finishQueue(queue, []);
    }
    this.#parts.push([]);
  }

  end(operation: Operation): void {
    const parts = this.#parts.pop() ?? [];
    const outer = this.#parts.at(-1);
    if (outer && !MAPPING_CALLS.has(operation.kind)) outer.push(...parts, operation);
    else this.#check(operation, [...parts, operation]);
  }

  exposed(memoryId: number): void {
    this.#states.get(memoryId)?.loseTrack();
  }

  atExit(): void {
    this.pending.turns.end();
    for (const queue of this.#slowQueues.keys()) this.#finishQueue(queue, []);
    for (const device of this.#devices) {
      const own = new Map<bigint | undefined, MappingState>();
      for (const [id, state] of this.#states) {
        const isOwn = nodeThreadId === 0 || this.#touches.isCurrent(id, state);
        if (isOwn && state.origin?.device === device) own.set(state.origin.deviceAddress, state);
      }
      for (const { permanent, deviceAddress, name, byteLength } of device.mappings()) {
        const origin = own.get(deviceAddress)?.origin;
        if (permanent || (origin === undefined && nodeThreadId !== 0)) continue;
        const unseen = name === undefined ? `an array of ${byteLength} bytes` : quoted(name);
        tellLeftMapped(device, origin ? labelOf(origin) : unseen, origin?.site);
      }
    }
  }

  #check(call: Operation, operations: Operation[]): void {
    const isDone = this.#finish(operations);
    if (!isDone) this.pending.forget();
    const kernel = operations.find(({ kind }) => kind === 'kernel');
    const freed = new Set(operations.filter(({ kind }) => kind === 'free').map((o) => o.memoryId));
    const downloads = operations.filter(({ kind }) => kind === 'download');
    for (const operation of operations) {
      const { kind, memoryId, sourceMemoryId, site } = operation;
      if (kind === 'kernel') this.#kernel(operation, downloads, isDone);
      if (kind === 'deviceShutdown') this.#shutDown(operation);
      if (kind === 'disassociate') this.#disassociate();
      if (memoryId === undefined || operation.error) continue;
      if (kind === 'allocate') this.#states.set(memoryId, new MappingState(operation));
      const state = this.#use(memoryId);
      if (sourceMemoryId !== undefined) this.#use(sourceMemoryId).consume(EVERYTHING);
      if (kind === 'free') {
        state.end(site);
        this.#states.delete(memoryId);
      } else if (kind === 'upload' || kind === 'download') {
        const keepsMapping = MAPPING_CALLS.has(call.kind);
        this.#transfer(operation, state, isDone, keepsMapping, freed.has(memoryId));
        if (isDone && (keepsMapping || operation === call)) this.#watch(operation, kernel);
      } else if (kind !== 'allocate') {
        state.overwrite(spanOf(operation, operation.deviceAddress));
      }
    }
    for (const clause of call.clauses ?? []) this.#clause(call, clause);
  }

  /** Blocks until the operations are done. False if they take too long. */
  #finish(operations: readonly Operation[]): boolean {
    const kernels = operations.filter(({ kind }) => kind === 'kernel');
    const queues = new Set(operations.flatMap(({ queueId }) => queueId ?? []));
    return [...queues].map((queue) => this.#finishQueue(queue, kernels)).every(Boolean);
  }

  #finishQueue(queue: number, kernels: readonly Operation[]): boolean {
    const earlier = this.#slowQueues.get(queue);
    const unfinished = earlier ?? [];
    unfinished.push(...kernels);
    if (!waitForQueue(queue, earlier ? 0 : LONGEST_WAIT_MS)) {
      this.#slowQueues.set(queue, unfinished);
      return false;
    }
    this.#slowQueues.delete(queue);
    for (const kernel of unfinished) this.guards.inspect(kernel);
    return true;
  }

  #use(memoryId: number): MappingState {
    let state = this.#states.get(memoryId);
    if (state === undefined) this.#states.set(memoryId, (state = new MappingState()));
    if (!this.#touches.touch(memoryId, state)) state.loseTrack();
    return state;
  }

  #kernel(kernel: Operation, downloads: readonly Operation[], isDone: boolean): void {
    const uses = (kernel.arrays ?? []).map((array) => ({
      array,
      state: this.#use(array.memoryId),
    }));
    const changing = downloads.map((download) => spanOf(download, download.deviceAddress));
    for (const { array, state } of uses) {
      const isOnlyWritten =
        !array.readOnly && (array.clause === 'from' || array.clause === 'alloc');
      if (isDone && !isOnlyWritten) state.checkRead(kernel, array, changing);
      state.consume(rangeOf(array));
    }
    const outputs = { notDropped: 0 };
    for (const { array, state } of uses) {
      if (array.readOnly) continue;
      // What a device array holds stays where the program can reach it.
      if (state.origin?.view === undefined) outputs.notDropped++;
      else state.addResult(kernel, array, outputs);
    }
  }

  #transfer(
    transfer: Operation,
    state: MappingState,
    isDone: boolean,
    isOfMapping: boolean,
    isEnding: boolean,
  ): void {
    const { kind, view, site, strided } = transfer;
    const range = spanOf(transfer, transfer.deviceAddress);
    if (kind === 'download' && !isOfMapping) state.consume(range);
    else if (view === undefined || !isOfMapping || !isDone || strided) state.overwrite(range);
    else {
      // A mapping that ends in this call needs no snapshot.
      const length = isEnding ? 0 : range.end - range.start;
      state.consume(range);
      state.synchronize(
        { ...range, end: range.start + length },
        bytesFrom(view, length),
        site,
        kind === 'upload',
      );
    }
  }

  #watch(transfer: Operation, kernel: Operation | undefined): void {
    const { view, kind, site, strided, bytes = 0 } = transfer;
    if (view === undefined) return;
    this.pending.watch({
      ...spanOf(transfer, transfer.hostAddress),
      isDownload: kind === 'download',
      // The host may write between the runs of a strided copy.
      bytes: bytesFrom(view, strided ? bytes / strided.runs : bytes),
      array: labelOf(transfer, kernel),
      site,
    });
  }

  #clause({ kind, site }: Operation, clause: ClauseOutcome): void {
    const { type, always, memoryId, name, view, permanent, dynamicCount, holdCount } = clause;
    if (memoryId === undefined) return;
    const { origin } = this.#use(memoryId);
    if (type !== 'from' || always || (kind !== 'exitData' && kind !== 'launch')) return;
    const array = name === undefined ? describeType(view, view.byteLength) : quoted(name);
    const why = permanent ? 'for good' : `(dynamic count ${dynamicCount}, hold count ${holdCount})`;
    tell({
      kind: 'nothing copied back',
      array,
      problem: `from() left ${array} as it was on the host, since it stays mapped ${why}.`,
      fix: 'Use from(array, { always: true }) to copy it now, or drop the from() if that can wait.',
      calls: [{ role: 'from()', site }, ...(origin ? [{ role: 'mapped', site: origin.site }] : [])],
    });
  }

  /** Nothing says which memory it was, and an association is never the origin of one. */
  #disassociate(): void {
    for (const state of this.#states.values()) if (!state.origin?.view) state.loseTrack();
  }

  #shutDown({ device, site }: Operation): void {
    for (const [id, state] of this.#states) {
      if (state.origin === undefined) state.loseTrack();
      if (state.origin?.device !== device) continue;
      if (this.#touches.isCurrent(id, state)) state.end(site);
      this.#states.delete(id);
    }
  }
}

function waitForQueue(ring: number, milliseconds: number): boolean {
  const deadline = performance.now() + milliseconds;
  while (isPending(ring, tailOf(ring))) {
    if (performance.now() >= deadline) return false;
    nativeQueues.waitBriefly(ring, tailOf(ring));
  }
  return true;
}

function tellLeftMapped(device: Device, array: string, site: string | undefined): void {
  tell({
    kind: 'left mapped',
    array,
    problem: `${array} was still mapped on ${device.id} at exit, so nothing more of it came back.`,
    fix: 'Match each enterData with an exitData, or use device.region.',
    calls: [{ role: 'mapped', site }],
  });
}

export function startChecking(): void {
  const checker = new Checker();
  const { guards, pending } = checker;
  attachWithHooks(checker, {
    beforeKernel: guards.beforeKernel.bind(guards),
    afterKernel: guards.afterKernel.bind(guards),
    waited: pending.turns.end.bind(pending.turns),
    exposed: checker.exposed.bind(checker),
  });
  process.on('exit', checker.atExit.bind(checker));
}
