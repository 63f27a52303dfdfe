// This thread's stack of operations. Each has a frame of its own, so its end gets its own id and
// data however deeply callbacks nest. Nothing here is reached unless a tool is attached.
import { OffloadError, toOffloadError, warn } from '../base/errors.js';
import { heap, namedWords } from '../shared/heap.js';
import { nodeThreadId } from '../shared/thread.js';
import type { Device, Operation } from '../types.js';
import { callSite, swapSite } from './call-site.js';
import { type Attachment, attachments, type Callback, isObserved, watchers } from './tools.js';

type Writable<T> = { -readonly [Key in keyof T]: T[Key] };
export type Details = Omit<Operation, 'id' | 'parentId' | 'kind' | 'device' | 'threadId' | 'site'>;

/** When an operation ran on the device, on the clock of performance.now(). */
export interface Timing {
  readonly start: number;
  readonly end: number;
}

const MOST_NESTING = 200;
const IDS_PER_BATCH = 2 ** 20;

let lastId = 0;

/** Threads take ids in batches, so one 32-bit counter lasts. */
function nextId(): number {
  if (lastId % IDS_PER_BATCH === 0) {
    const counter = namedWords('operation ids', 1);
    lastId = (Atomics.add(heap.words, counter, 1) >>> 0) * IDS_PER_BATCH;
  }
  return ++lastId;
}

let top: Frame | undefined;

export class Frame {
  readonly operation: Writable<Operation>;
  #parent: Frame | undefined;
  #depth = 0;
  #watchers: readonly Attachment[] = [];
  readonly #data: unknown[] = [];
  #hasEnded = false;
  #timing: Timing | undefined;

  constructor(kind: Operation['kind'], device: Device, details?: Details) {
    const threadId = nodeThreadId;
    this.operation = { id: nextId(), parentId: undefined, kind, device, threadId, ...details };
  }

  /** Begins a call that the user made. */
  beginCall(): this {
    if (top !== undefined && top.#depth >= MOST_NESTING) {
      throw new OffloadError(
        'ERR_INVALID_ARGUMENT',
        `Tool callbacks have nested ${MOST_NESTING} operations deep. ` +
          'A callback that calls the runtime must skip the operations that it causes itself.',
      );
    }
    return this.begin(callSite());
  }

  begin(site: string | undefined): this {
    const { operation } = this;
    operation.parentId = top?.operation.id;
    if (site !== undefined) operation.site = site;
    this.#parent = top;
    this.#depth = top === undefined ? 1 : top.#depth + 1;
    this.#watchers = watchers();
    Frame.#setTop(this);
    this.#notify('begin');
    return this;
  }

  /** Returns what was thrown, to be thrown again. */
  fail(thrown: unknown): unknown {
    this.operation.error = toOffloadError(thrown);
    return thrown;
  }

  end(): void {
    this.#notify('end');
    Frame.#setTop(this.#parent);
    this.#hasEnded = true;
    if (this.#timing) this.complete(this.#timing);
  }

  complete(timing: Timing): void {
    this.#timing = timing;
    if (this.#hasEnded) this.#notify('complete');
  }

  static #setTop(frame: Frame | undefined): void {
    top = frame;
  }

  #notify(callback: Callback): void {
    for (let index = 0; index < this.#watchers.length; index++) {
      // A call that a tool makes has a site of its own, even inside one that was deferred.
      const site = swapSite(undefined);
      try {
        this.#invoke(callback, index);
      } catch (thrown) {
        // A tool's mistake must not harm the operation that it watches.
        const { message } = toOffloadError(thrown);
        warn('ERR_TOOL_CALLBACK', `A tool's ${callback} callback threw: ${message}`);
      } finally {
        swapSite(site);
      }
    }
  }

  #invoke(callback: Callback, index: number): void {
    const { operation } = this;
    const watcher = this.#watchers[index];
    if (callback === 'begin') this.#data[index] = watcher.tool.begin?.(operation);
    else if (callback === 'end') watcher.tool.end?.(operation, this.#data[index]);
    else if (attachments.includes(watcher)) {
      const { start, end } = this.#timing as Timing;
      watcher.tool.complete?.(operation, this.#data[index], { start, end });
    }
  }
}

/** The operation open on this thread. */
export const currentFrame = (): Frame | undefined => top;

/**
 * Runs a call between its begin and end callbacks. `details` is called only if a tool is attached.
 */
export function traced<T>(
  kind: Operation['kind'],
  device: Device,
  details: (() => Details) | undefined,
  body: (operation?: Writable<Operation>) => T,
): T {
  if (!isObserved()) return body();
  const frame = new Frame(kind, device, details?.()).beginCall();
  try {
    return body(frame.operation);
  } catch (error) {
    throw frame.fail(error);
  } finally {
    frame.end();
  }
}

/** Tells of an operation that is already over, as part of the one that is open. */
export function report(frame: Frame): void {
  frame.begin(top ? top.operation.site : callSite()).end();
}
