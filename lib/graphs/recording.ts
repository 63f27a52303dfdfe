// Runs a capture's body, and keeps the calls that it makes.
import { DeviceArray } from '../arrays/device-array.js';
import { invalidArgument, OffloadError } from '../base/errors.js';
import { snapshot } from '../launch/snapshot.js';
import { UPDATE } from '../mapping/call-kinds.js';
import { Plan } from '../mapping/plan.js';
import { Kernel } from '../modules/module.js';
import { callSite } from '../tools/call-site.js';
import { isObserved } from '../tools/tools.js';
import type { CapturedCommands } from '../types.js';
import { CopyCall, FillCall } from './array-calls.js';
import { type Call, naming } from './call.js';
import type { GraphContext } from './context.js';
import type { Holds } from './holds.js';
import { Binder, LaunchCall } from './launch-call.js';
import { UpdateCall } from './update-call.js';

const MOST_CALLS = 65536;

export interface Recorded {
  readonly call: Call;
  /** It is known only if a tool was attached. */
  readonly site: string | undefined;
}

const refuse = (message: string): OffloadError => new OffloadError('ERR_INVALID_ARGUMENT', message);

/** `holds` gets each device array and module at once, so that the body may let go of them. */
export function record(context: GraphContext, holds: Holds, body: unknown): Recorded[] {
  if (typeof body !== 'function') throw invalidArgument("A capture's body", 'a function', body);
  const recorded: Recorded[] = [];
  const binder = new Binder();
  let isOpen = true;

  function add(label: string, make: () => Call): void {
    if (!isOpen) {
      throw refuse(
        `This ${label} comes after its capture's body has returned. Issue it inside the body.`,
      );
    }
    const call = naming(recorded.length, label, () => {
      if (recorded.length < MOST_CALLS) return make();
      throw refuse(
        `A graph has at most ${MOST_CALLS} commands. Capture fewer, and replay them in a loop.`,
      );
    });
    recorded.push({ call, site: isObserved() ? callSite() : undefined });
  }

  function held(value: unknown): unknown {
    const span = DeviceArray.spanOf(value);
    return span === undefined ? value : holds.array(span);
  }

  const commands: CapturedCommands = {
    launch(kernel: unknown, shape: unknown, ...values: readonly unknown[]): void {
      const state = naming(recorded.length, 'launch', () => Kernel.stateOf(kernel));
      add(`launch of ${state.name}`, () => {
        holds.module(state.local);
        return new LaunchCall(context, binder, state, shape, snapshot(values, holds.array));
      });
    },
    copy(target: unknown, source: unknown): void {
      add('copy', () => new CopyCall(context, held(target), held(source)));
    },
    fill(target: unknown, value: unknown): void {
      add('fill', () => new FillCall(context, held(target), value));
    },
    update(...clauses: unknown[]): void {
      add('update', () => {
        const plan = new Plan(UPDATE);
        plan.addClauses(clauses);
        return new UpdateCall(context, plan);
      });
    },
  };

  try {
    refuseIfAsync((body as (commands: CapturedCommands) => unknown)(commands), recorded);
  } finally {
    isOpen = false;
  }
  return recorded;
}

function refuseIfAsync(result: unknown, recorded: readonly Recorded[]): void {
  if (typeof (Object(result) as Partial<PromiseLike<unknown>>).then !== 'function') return;
  // The rest of the body will fail at its next command, and this error already says why.
  Promise.resolve(result).catch(() => undefined);
  const last = recorded.at(-1)?.call.label;
  const when =
    last === undefined ? 'before any command' : `after command ${recorded.length} (${last})`;
  throw refuse(
    `A capture's body must not be async, but it returned a promise ${when}. ` +
      'Await what it needs first: its commands return nothing to wait for.',
  );
}
