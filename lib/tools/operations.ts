// This thread's stack of operations. Each has a frame of its own, so its end gets its own id and
// data however deeply callbacks nest. Nothing here is reached unless a tool is attached.
import { OffloadError, toOffloadError } from '../native/errors.js';
import { namedWords, words } from '../shared/heap.js';
import { nodeThreadId } from '../shared/thread.js';
import type { Device, Operation } from '../types.js';
import { atSite, callSite } from './site.js';
import { type Attachment, attachments, guarded, isObserved, watchers } from './tools.js';

type Writable<T> = { -readonly [Key in keyof T]: T[Key] };
export type Details = Omit<Operation, 'id' | 'parentId' | 'kind' | 'device' | 'threadId' | 'site'>;

export const MOST_NESTING = 200;
const IDS_PER_BATCH = 2 ** 20;

let lastId = 0;

/** Threads take ids in batches, so one 32-bit counter lasts. */
function nextId(): number {
  if (lastId % IDS_PER_BATCH === 0) {
    const counter = namedWords('operation ids', 1);
    lastId = (Atomics.add(words, counter, 1) >>> 0) * IDS_PER_BATCH;
  }
  return ++lastId;
}

let top: Frame | undefined;

export class Frame {
  readonly operation: Writable<Operation>;
  #parent: Frame | undefined;
  #depth = 0;
  #watchers: readonly Attachment[] = [];
  #data: unknown[] = [];
  #hasEnded = false;
  #timing: { start: number; end: number } | undefined;

  constructor(kind: Operation['kind'], device: Device, details?: Details) {
    const threadId = nodeThreadId;
    this.operation = { id: nextId(), parentId: undefined, kind, device, threadId, ...details };
  }

  /** For a call from the user. */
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
    this.#data = this.#tell('begin', (tool) => tool.begin?.(operation));
    return this;
  }

  /** Returns what was thrown, to be thrown again. */
  fail(thrown: unknown): unknown {
    this.operation.error = toOffloadError(thrown);
    return thrown;
  }

  end(): void {
    this.#tell('end', (tool, data) => tool.end?.(this.operation, data));
    Frame.#setTop(this.#parent);
    this.#hasEnded = true;
    if (this.#timing) this.complete(this.#timing);
  }

  complete(timing: { start: number; end: number }): void {
    this.#timing = timing;
    if (!this.#hasEnded) return;
    this.#tell('complete', (tool, data, watcher) => {
      if (attachments.includes(watcher)) tool.complete?.(this.operation, data, { ...timing });
    });
  }

  static #setTop(frame: Frame | undefined): void {
    top = frame;
  }

  #tell(
    callback: 'begin' | 'end' | 'complete',
    call: (tool: Attachment['tool'], data: unknown, watcher: Attachment) => unknown,
  ): unknown[] {
    return atSite(undefined, () =>
      this.#watchers.map((watcher, index) =>
        guarded(callback, () => call(watcher.tool, this.#data[index], watcher)),
      ),
    );
  }
}

/** The operation open on this thread. */
export const currentFrame = (): Frame | undefined => top;

/** Brackets a call. `details` is asked for only if a tool is attached. */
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
