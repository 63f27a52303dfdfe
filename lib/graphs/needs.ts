// What must stay true for a graph's calls to be replayed. It is gathered as they are checked.
import { requireLive, type Span } from '../arrays/device-array.js';
import { OffloadError } from '../base/errors.js';
import { MapType } from '../mapping/clause.js';
import type { Plan } from '../mapping/plan.js';
import type { MappingTable } from '../mapping/table.js';
import { describeView, detachedError, type HostView } from '../memory/host-view.js';
import type { Retry } from '../transactions/retry.js';

/** Each is a command of its own, and all of a replay's commands must fit in a queue together. */
const MOST_HOST_COPIES = 4096;

export interface NeededMapping {
  readonly mapping: number;
  readonly serial: number;
  /** A view in it, which keeps its buffer alive. */
  readonly host: HostView;
}

/**
 * Resolves a plan, and refuses any view that is absent, but for the item at `except`. The caller
 * holds the lock.
 */
export function resolvePresent(
  table: MappingTable,
  plan: Plan,
  device: number,
  except = -1,
): Retry | undefined {
  for (let i = 0; i < plan.itemCount; i++) {
    if (i !== except) plan.items[i].mapType |= MapType.Present;
  }
  plan.measure(device);
  if (plan.detached) throw detachedError(plan.detached.host, plan.detached.name);
  return table.resolve(plan);
}

export class Needs {
  /** By serial. */
  readonly mappings = new Map<number, NeededMapping>();
  hostCopies = 0;
  /** The views whose bytes a replay touches, with their lengths at the capture. */
  readonly #hostViews = new Map<HostView, number>();

  /** The caller holds the lock. */
  addSpan(span: Span): void {
    requireLive(span);
    const { record, serial, host } = span.buffer;
    if (host !== undefined) this.mappings.set(serial, { mapping: record, serial, host });
  }

  /** The plan is resolved. */
  addPlan(plan: Plan): void {
    for (const { group, host } of plan.items.slice(0, plan.itemCount)) {
      // A view that is in no group is managed, or empty.
      if (group === undefined) this.#hostViews.set(host, host.bytes);
      else if (group.mapping !== 0) {
        this.mappings.set(group.serial, { mapping: group.mapping, serial: group.serial, host });
      }
    }
  }

  requireHostViews(): void {
    for (const [host, bytes] of this.#hostViews) {
      if (host.require().bytes === bytes) continue;
      throw new OffloadError(
        'ERR_STALE_HANDLE',
        `This graph is stale: ${describeView(host, undefined)} has grown. Capture again.`,
      );
    }
  }

  addHostCopy(host: HostView): void {
    this.#hostViews.set(host, host.bytes);
    if (++this.hostCopies <= MOST_HOST_COPIES) return;
    throw new OffloadError(
      'ERR_INVALID_ARGUMENT',
      `A graph makes at most ${MOST_HOST_COPIES} copies to or from the host. Capture several graphs.`,
    );
  }
}
