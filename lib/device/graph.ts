// capture and replay, and the Graph that users hold between them.
import { invalidArgument, OffloadError } from '../base/errors.js';
import { Captured } from '../graphs/captured.js';
import type * as api from '../types.js';
import { defer } from './backlog.js';
import type { Runtime } from './runtime.js';

const finalizers = new FinalizationRegistry<Captured>((captured) => {
  captured.release();
});

export class Graph implements api.Graph {
  readonly device: api.Device;
  #captured: Captured | undefined;

  constructor(captured: Captured) {
    this.device = captured.context.device;
    this.#captured = captured;
    finalizers.register(this, captured, this);
  }

  /** What is behind a graph that must be open, and on `device`. */
  static on(device: api.Device, value: unknown): Captured {
    if (typeof value !== 'object' || value === null || !(#captured in value)) {
      throw invalidArgument('What is replayed', 'a graph from await device.capture(body)', value);
    }
    if (value.#captured === undefined) {
      throw new OffloadError('ERR_STALE_HANDLE', 'This graph was closed. Capture another.');
    }
    const own = value.#captured.context.device;
    if (own === device) return value.#captured;
    throw new OffloadError(
      'ERR_INVALID_ARGUMENT',
      `This graph was captured on ${own.id}, not on ${device.id}. Capture one for each device.`,
    );
  }

  close(): void {
    const captured = this.#captured;
    this.#captured = undefined;
    finalizers.unregister(this);
    captured?.release();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  get [Symbol.toStringTag](): string {
    return 'Graph';
  }
}

/** The body runs at once. Its calls are checked in their turn, when their kernels are loaded. */
export async function capture(runtime: Runtime, body: unknown): Promise<Graph> {
  const captured = new Captured(runtime, body);
  return defer({
    devices: [runtime],
    blocker: () => runtime.shutdownTask() ?? captured.loadingTask(),
    issue: () => {
      captured.complete();
      captured.retain();
      return new Graph(captured);
    },
    finish: () => {
      captured.release();
    },
  });
}

/** Device.replay. If it is deferred, closing the graph meanwhile does not stop it. */
export function replayInTurn(runtime: Runtime, graph: unknown): Promise<void> {
  const captured = Graph.on(runtime.device, graph);
  captured.retain();
  return runtime.inTurn(() => {
    try {
      return captured.replay(runtime.awaited);
    } finally {
      captured.release();
    }
  });
}
