// The tools attached to this thread.
import { invalidArgument, toOffloadError, warn } from '../native/errors.js';
import type { Tool } from '../types.js';

const CALLBACKS = ['begin', 'end', 'complete'] as const;

/** One for each attachTool, since a tool may be attached twice. */
export interface Attachment {
  readonly tool: Tool;
  /** Read once, since a getter must not run under a lock. */
  readonly wantsTiming: boolean;
}

/** Replaced, never changed, so an operation can keep those that saw its begin. */
export let attachments: readonly Attachment[] = [];

export const isObserved = (): boolean => attachments.length !== 0;

/** Sees this thread's operations. Callbacks run with no lock held and may call the runtime. */
export function attachTool<Data>(tool: Tool<Data>): Disposable & { detach(): void } {
  checkTool(tool);
  const attachment: Attachment = { tool, wantsTiming: tool.complete !== undefined };
  attachments = [...attachments, attachment];
  const detach = (): void => {
    attachments = attachments.filter((other) => other !== attachment);
  };
  return { detach, [Symbol.dispose]: detach };
}

function checkTool(tool: unknown): void {
  if (typeof tool !== 'object' || tool === null) {
    throw invalidArgument('A tool', 'an object with begin, end or complete functions', tool);
  }
  for (const name of CALLBACKS) {
    const callback = (tool as Record<string, unknown>)[name];
    if (callback !== undefined && typeof callback !== 'function') {
      throw invalidArgument(`A tool's ${name}`, 'a function', callback);
    }
  }
}

/** A tool's mistake must not harm the operation that it watches. */
export function guarded(callback: (typeof CALLBACKS)[number], call: () => unknown): unknown {
  try {
    return call();
  } catch (thrown) {
    const { message } = toOffloadError(thrown);
    warn('ERR_TOOL_CALLBACK', `A tool's ${callback} callback threw: ${message}`);
    return undefined;
  }
}
