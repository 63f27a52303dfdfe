// A Runtime holds the parts that serve one device in this thread. Device and Queue call into it.
import { Allocations } from '../arrays/allocations.js';
import { read } from '../arrays/copy.js';
import type { DeviceBuffer, OwningDevice, Span } from '../arrays/device-array.js';
import { expose } from '../arrays/expose.js';
import type { SharedPart } from '../arrays/shared-array.js';
import { resultOf, Task } from '../base/task.js';
import { DeviceState } from '../commands/device-state.js';
import { Waiting } from '../commands/outcomes.js';
import { CommandQueue } from '../commands/queue.js';
import type { Target } from '../images/image.js';
import type { LaunchContext } from '../launch/kernel-call.js';
import { Mapper } from '../mapping/mapper.js';
import { PermanentMappings } from '../mapping/permanent.js';
import { contexts } from '../modules/local-module.js';
import { type DeviceInfo, nativeDevices } from '../native/devices.js';
import { IS_CHECKING } from '../tools/requests.js';
import { type DeviceQueue, CommandEncoder } from '../transactions/encoder.js';
import { type Submission, Transactions } from '../transactions/transactions.js';
import type { Device, View } from '../types.js';
import { type Backlogged, defer, flush } from './backlog.js';

/** Every runtime of this thread. */
export const runtimes: Runtime[] = [];

// Lower layers know a runtime only as an OwningDevice, which nothing else implements.
// eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment
export const runtimeOf = (span: Span): Runtime => span.buffer.owner as Runtime;

export class Runtime implements OwningDevice, LaunchContext, Backlogged, DeviceQueue {
  readonly device: Device;
  readonly info: DeviceInfo;
  readonly target: Target;
  readonly state: DeviceState;
  readonly transactions: Transactions;
  readonly encoder: CommandEncoder;
  readonly mapper: Mapper;
  readonly permanent: PermanentMappings;
  readonly allocations: Allocations;
  /** These three all name the default queue. They are for Queue calls, Device calls and waits. */
  readonly submission: Submission;
  readonly awaited: Submission;
  readonly synchronizing: Submission;
  deferredCalls = 0;
  deferredShutdowns = 0;

  constructor(device: Device, info: DeviceInfo) {
    this.device = device;
    this.info = info;
    this.target = {
      kind: device.kind,
      architecture: info.architecture,
      ...(IS_CHECKING && device.kind === 'cpu' && { isChecked: true }),
    };
    // These claim the fields of the device's store, so every thread must make them in this order.
    this.state = new DeviceState(device.id, info.handle);
    this.transactions = new Transactions(device, this.state);
    this.encoder = new CommandEncoder(this.transactions);
    this.mapper = new Mapper(this.encoder);
    this.permanent = new PermanentMappings(this.encoder, this.mapper.table);
    this.allocations = new Allocations(this);
    const queue = new CommandQueue(info.handle);
    this.submission = { queue, waiting: Waiting.No };
    this.awaited = { queue, waiting: Waiting.Own };
    this.synchronizing = { queue, waiting: Waiting.OwnAndStray };
    runtimes.push(this);
    contexts.set(info.handle, this);
  }

  /** Whether a Device call would jump the backlog, or block the event loop, if issued now. */
  get mustDefer(): boolean {
    return this.deferredCalls > 0 || this.state.isStopping;
  }

  /**
   * A call that skips the backlog does this first, or a deferred shutdown would destroy its result.
   */
  issueDeferredShutdown(): void {
    if (this.deferredShutdowns > 0) flush(this);
  }

  /** The shutdown under way, if there is one. */
  shutdownTask(): Task<void> | undefined {
    const { isStopping, handle } = this.state;
    return isStopping ? new Task(resultOf(nativeDevices.shutdownOver(handle))) : undefined;
  }

  /** Issues a Device call now, or defers it behind the backlog. It rejects rather than throws. */
  inTurn<T>(issue: () => T | Promise<T>): Promise<T> {
    if (this.mustDefer)
      return defer({ devices: [this], blocker: () => this.shutdownTask(), issue });
    try {
      return Promise.resolve(issue());
    } catch (error) {
      return rejection(error);
    }
  }

  read(span: Span): Promise<View> {
    return this.inTurn(() => read({ encoder: this.encoder, submission: this.awaited }, span));
  }

  share(span: Span): SharedPart {
    return this.allocations.share(span);
  }

  expose(buffer: DeviceBuffer): void {
    expose(this, buffer);
  }
}

export function rejection(error: unknown): Promise<never> {
  return new Promise(() => {
    throw error;
  });
}
