// Listens to AbortSignals. One may serve any number of queues, and Node warns of an eleventh
// listener, so each signal gets only one.
import { invalidArgument } from '../base/errors.js';

interface Listening {
  readonly callbacks: Set<() => void>;
  readonly listener: Disposable;
}

const bySignal = new WeakMap<AbortSignal, Listening>();

/** As in Node, a signal from another realm will do. */
export function optionalSignal(value: unknown): AbortSignal | undefined {
  if (value === undefined) return undefined;
  const { aborted, addEventListener } = Object(value) as Partial<AbortSignal>;
  if (typeof aborted === 'boolean' && addEventListener !== undefined) return value as AbortSignal;
  throw invalidArgument('signal', "an AbortSignal, such as an AbortController's signal", value);
}

function listenTo(signal: AbortSignal): Listening {
  const callbacks = new Set<() => void>();
  // Unlike with addEventListener, no other listener can keep the event from this one.
  const listener = process.getBuiltinModule('node:events').addAbortListener(signal, () => {
    for (const callback of callbacks) callback();
  });
  bySignal.set(signal, { callbacks, listener });
  return { callbacks, listener };
}

/** The signal must not have aborted yet. Returns a function that stops listening. */
export function onAbort(signal: AbortSignal, callback: () => void): () => void {
  const { callbacks, listener } = bySignal.get(signal) ?? listenTo(signal);
  callbacks.add(callback);
  return () => {
    if (!callbacks.delete(callback) || callbacks.size > 0) return;
    listener[Symbol.dispose]();
    bySignal.delete(signal);
  };
}
