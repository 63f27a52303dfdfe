// The tool behind OFFLOAD_CHECK. It makes each call wait for its own commands before returning.
// So no copy is changing the host bytes that it reads, and it finds the same mistakes in every run.
import { ALGORITHM_OUTPUT } from '../diagnostics/algorithm-names.js';
import { bytesFrom } from '../diagnostics/host-bytes.js';
import { labelOf, labelOfClause, quoted } from '../diagnostics/labels.js';
import { deviceRangeOf, EVERYTHING, rangeAt } from '../diagnostics/ranges.js';
import { UseCounts } from '../diagnostics/use-counts.js';
import { nodeThreadId } from '../shared/thread.js';
import { IS_STRICT } from '../tools/requests.js';
import { attachWithHooks } from '../tools/tools.js';
import type { ClauseOutcome, Device, Operation, Tool } from '../types.js';
import { Guards } from './guards.js';
import { describeDeviceMemory, describeHostMemory, KernelChecks } from './kernel-checks.js';
import { MappingState } from './mapping-state.js';
import { reportDropped, reportMistake } from './mistakes.js';
import { PendingCopies } from './pending-copies.js';
import { QueueWaits } from './queue-waits.js';
import { settleExitStatus } from './strict.js';

const MAPPING_CALLS = new Set(['enterData', 'exitData', 'update', 'launch']);

class Checker implements Tool<void> {
  readonly guards = new Guards();
  readonly kernels = new KernelChecks();
  readonly #waits = new QueueWaits((kernel) => {
    this.guards.inspect(kernel);
    this.kernels.report(kernel);
  });
  readonly #devices = new Set<Device>();
  readonly pending = new PendingCopies(this.#devices);
  readonly #uses = new UseCounts('check');
  readonly #states = new Map<number, MappingState>();
  /**
   * A stack with an entry for each open operation: the operations that have ended inside it. A replay
   * has none, since its calls are checked one by one.
   */
  readonly #parts: (Operation[] | undefined)[] = [];

  begin({ device, kind }: Operation): void {
    this.#devices.add(device);
    if (this.#parts.at(-1) === undefined) {
      this.pending.beforeCall();
      this.#waits.catchUp();
    }
    this.#parts.push(kind === 'replay' ? undefined : []);
  }

  end(operation: Operation): void {
    const { kind, deviceAddress } = operation;
    if (kind === 'allocate' && deviceAddress === undefined) describeHostMemory(operation);
    const parts = this.#parts.pop() ?? [];
    const outer = this.#parts.at(-1);
    if (outer && !MAPPING_CALLS.has(kind)) outer.push(...parts, operation);
    else this.#check(operation, [...parts, operation]);
  }

  /** The program has taken this memory's address, so any kernel may now use it unseen. */
  exposed(memoryId: number): void {
    this.#states.get(memoryId)?.loseTrack();
  }

  /** Reports what this thread has left mapped. The main thread reports every thread's. */
  atExit(): void {
    this.pending.intervals.end();
    this.#waits.catchUp();
    for (const device of this.#devices) {
      const own = new Map<bigint | undefined, MappingState>();
      for (const [id, state] of this.#states) {
        const isOwn = nodeThreadId === 0 || this.#uses.isCurrent(id, state);
        if (isOwn && state.allocation?.device === device)
          own.set(state.allocation.deviceAddress, state);
      }
      for (const { permanent, deviceAddress, name, byteLength } of device.mappings()) {
        const allocation = own.get(deviceAddress)?.allocation;
        if (permanent || (allocation === undefined && nodeThreadId !== 0)) continue;
        const unseen = name === undefined ? `an array of ${byteLength} bytes` : quoted(name);
        reportLeftMapped(device, allocation ? labelOf(allocation) : unseen, allocation?.site);
      }
    }
  }

  /** Checks one finished call. `operations` holds its steps, and then the call itself. */
  #check(call: Operation, operations: Operation[]): void {
    const isDone = this.#waits.finish(operations);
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
        state.overwrite(deviceRangeOf(operation));
      }
    }
    for (const clause of call.clauses ?? []) this.#clause(call, clause);
  }

  /** Returns the memory's state, which is cleared if another thread has used the memory since. */
  #use(memoryId: number): MappingState {
    let state = this.#states.get(memoryId);
    if (state === undefined) this.#states.set(memoryId, (state = new MappingState()));
    if (!this.#uses.noteUse(memoryId, state)) state.loseTrack();
    return state;
  }

  #kernel(kernel: Operation, downloads: readonly Operation[], isDone: boolean): void {
    const uses = (kernel.arrays ?? []).map((array) => ({
      array,
      state: this.#use(array.memoryId),
    }));
    const changing = downloads.map(deviceRangeOf);
    for (const { array, state } of uses) {
      const isOnlyWritten =
        !array.readOnly && (array.clause === 'from' || array.clause === 'alloc');
      if (isDone && !isOnlyWritten) state.checkRead(kernel, array, changing);
      state.consume(deviceRangeOf(array));
    }
    const outputs = { notDropped: 0 };
    for (const { array, state } of uses) {
      if (array.readOnly) continue;
      // The program can still read a device array later, so that result is not lost.
      if (state.allocation?.view === undefined) outputs.notDropped++;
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
    const range = deviceRangeOf(transfer);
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
      ...rangeAt(transfer.hostAddress, transfer),
      isDownload: kind === 'download',
      // Only the first run of a strided copy is watched, since the host may write between runs.
      bytes: bytesFrom(view, strided ? bytes / strided.runs : bytes),
      array: labelOf(transfer, kernel),
      site,
    });
  }

  /** Reports a from() that copied nothing back because its mapping is still in use. */
  #clause({ kind, site }: Operation, clause: ClauseOutcome): void {
    const { type, always, memoryId, permanent, dynamicCount, holdCount } = clause;
    if (memoryId === undefined) return;
    const { allocation } = this.#use(memoryId);
    if (type !== 'from' || always || (kind !== 'exitData' && kind !== 'launch')) return;
    if (clause.name === ALGORITHM_OUTPUT) return;
    const array = labelOfClause(clause);
    const why = permanent ? 'for good' : `(dynamic count ${dynamicCount}, hold count ${holdCount})`;
    reportMistake({
      kind: 'nothing copied back',
      array,
      problem: `from() left ${array} as it was on the host, since it stays mapped ${why}.`,
      fix: 'Use from(array, { always: true }) to copy it now, or drop the from() if that can wait.',
      calls: [
        { role: 'from()', site },
        ...(allocation ? [{ role: 'mapped', site: allocation.site }] : []),
      ],
    });
  }

  /**
   * The operation does not name its memory. So this clears the state of all memory that was not
   * allocated for a host view, which includes the device array of any association.
   */
  #disassociate(): void {
    for (const state of this.#states.values()) if (!state.allocation?.view) state.loseTrack();
  }

  #shutDown({ device, site }: Operation): void {
    for (const [id, state] of this.#states) {
      if (state.allocation === undefined) state.loseTrack();
      if (state.allocation?.device !== device) continue;
      if (this.#uses.isCurrent(id, state)) state.end(site);
      this.#states.delete(id);
    }
  }
}

function reportLeftMapped(device: Device, array: string, site: string | undefined): void {
  reportMistake({
    kind: 'left mapped',
    array,
    problem: `${array} was still mapped on ${device.id} at exit, so nothing more of it came back.`,
    fix: 'Match each enterData with an exitData, or use device.region.',
    calls: [{ role: 'mapped', site }],
  });
}

export function startChecking(): void {
  const checker = new Checker();
  const { guards, kernels, pending } = checker;
  attachWithHooks(checker, {
    allocated: describeDeviceMemory,
    beforeKernel(kernel, writer, pointers) {
      if (pointers) kernels.open(kernel, writer, pointers);
      else guards.beforeKernel(kernel, writer);
    },
    checkedKernelDone: kernels.report.bind(kernels),
    afterKernel: guards.afterKernel.bind(guards),
    waited: pending.intervals.end.bind(pending.intervals),
    exposed: checker.exposed.bind(checker),
  });
  process.on('exit', checker.atExit.bind(checker));
  process.on('exit', reportDropped);
  if (IS_STRICT) process.on('exit', settleExitStatus);
}
