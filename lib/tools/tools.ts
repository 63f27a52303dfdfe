// The tools attached to this thread.
import { invalidArgument } from '../base/errors.js';
import type { CommandWriter } from '../commands/writer.js';
import type { KernelArray, Operation, Tool } from '../types.js';

const CALLBACKS = ['begin', 'end', 'complete'] as const;
export type Callback = (typeof CALLBACKS)[number];

/** Memory that a checked kernel is given: a KernelArray, a managed view or a device variable. */
export interface Pointer extends Pick<KernelArray, 'parameter' | 'name' | 'bytes'> {
  readonly address: number;
}

/** Extra callbacks for the profiler and the checker. None of them may throw or call the runtime. */
export interface Hooks {
  /** The tool reads no launch's `clauses` or `endAddress`, so a launch may take its fast path. */
  readonly skipsLaunchClauses?: boolean;
  /** It runs under the lock, before any command on new device memory. */
  allocated?(operation: Operation, isUnwritten: boolean): void;
  /** It runs under the lock, so the host bytes are still as the transfer will find them. */
  beforeTransfer?(operation: Operation): void;
  /**
   * These two run under the lock. Together they may encode up to HOOK_WORDS of commands. Only a
   * kernel whose code is checked has `pointers`.
   */
  beforeKernel?(operation: Operation, writer: CommandWriter, pointers?: readonly Pointer[]): void;
  afterKernel?(operation: Operation, writer: CommandWriter): void;
  /** This comes before the program hears that the kernel is done. */
  checkedKernelDone?(operation: Operation): void;
  /** The program may have learned, without yielding, that queued work is done. */
  waited?(): void;
  /** The program has this memory's address, or has shared it, so any kernel may use it. */
  exposed?(memoryId: number): void;
}

/** This many words always fit in the room that a queue keeps spare. */
export const HOOK_WORDS = 2048;

/** Each call of attachTool makes one, since a tool may be attached twice. */
export interface Attachment {
  readonly tool: Tool;
  /** This is read once, since a getter must not run under a lock. */
  readonly wantsTiming: boolean;
  readonly hooks: Hooks;
}

/** The list is replaced and never changed, so an operation can keep the tools that saw it begin. */
export let attachments: readonly Attachment[] = [];

const channel = process.getBuiltinModule('node:diagnostics_channel').channel('gpu-offload');

const PUBLISHER: Attachment = {
  tool: {
    begin(operation) {
      channel.publish({ phase: 'begin', operation });
    },
    end(operation) {
      channel.publish({ phase: 'end', operation });
    },
  },
  wantsTiming: false,
  hooks: {},
};

export const isObserved = (): boolean => attachments.length !== 0 || channel.hasSubscribers;

let someWantLaunchClauses = false;

export const wantsLaunchClauses = (): boolean => someWantLaunchClauses || channel.hasSubscribers;

/** The tools that are told of an operation that begins now. */
export const watchers = (): readonly Attachment[] =>
  channel.hasSubscribers ? [...attachments, PUBLISHER] : attachments;

export function noteWait(): void {
  for (const { hooks } of attachments) hooks.waited?.();
}

export function noteExposed(memoryId: number): void {
  for (const { hooks } of attachments) hooks.exposed?.(memoryId);
}

/** Sees this thread's operations. Callbacks run with no lock held and may call the runtime. */
export function attachTool<Data>(tool: Tool<Data>): Disposable & { detach(): void } {
  checkTool(tool);
  return attachWithHooks(tool, {});
}

export function attachWithHooks<Data>(
  tool: Tool<Data>,
  hooks: Hooks,
): Disposable & { detach(): void } {
  const attachment: Attachment = { tool, wantsTiming: tool.complete !== undefined, hooks };
  setAttachments([...attachments, attachment]);
  const detach = (): void => {
    setAttachments(attachments.filter((other) => other !== attachment));
  };
  return { detach, [Symbol.dispose]: detach };
}

function setAttachments(all: readonly Attachment[]): void {
  attachments = all;
  someWantLaunchClauses = all.some(({ hooks }) => !hooks.skipsLaunchClauses);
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
