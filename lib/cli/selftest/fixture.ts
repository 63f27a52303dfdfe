// Gives one check its device, kernels, memory and queues, and frees them afterwards. If that were
// left to the garbage collector, a GPU's free could wait for a later check's kernel and stall that
// check.
import { getDevice } from '../../device/devices.js';
import { registerModule } from '../../modules/module.js';
import type {
  ArrayType,
  Device,
  DeviceArray,
  Kernel,
  Module,
  Queue,
  QueueOptions,
} from '../../types.js';
import { Gate } from './gate.js';
import { PTX, PTX_PARAMETERS, SOURCE } from './kernels.js';
import { type KernelFormat, type Request, Skip } from './protocol.js';

const GATE_LIMIT_MS = 5000;

const modules: Partial<Record<KernelFormat, Module>> = {};

export const moduleOf = (format: KernelFormat): Module =>
  (modules[format] ??= registerModule(
    format === 'source' ? { source: SOURCE, name: 'selftest' } : { images: [PTX], name: 'PTX' },
  ));

export const kernelOf = (format: KernelFormat, name: string): Kernel =>
  moduleOf(format).kernel(name, format === 'ptx' ? { params: PTX_PARAMETERS[name] } : {});

export class Fixture {
  readonly request: Request;
  readonly #undo: (() => unknown)[] = [];
  #device: Device | undefined;

  constructor(request: Request) {
    this.request = request;
  }

  get device(): Device {
    return (this.#device ??= getDevice(this.request.selector));
  }

  /** Chooses a working format that has this kernel. Skips the check if there is none. */
  formatOf(kernel: string): KernelFormat {
    const { formats } = this.request;
    if (formats.includes('source')) return 'source';
    if (formats.includes('ptx') && PTX_PARAMETERS[kernel]) return 'ptx';
    throw new Skip('It needs a kernel, and none could be compiled and run.');
  }

  /** Returns a kernel that is already loaded. */
  async kernel(name: string): Promise<Kernel> {
    const kernel = kernelOf(this.formatOf(name), name);
    await this.device.load(kernel.module);
    return kernel;
  }

  async gate(limitMs = GATE_LIMIT_MS): Promise<Gate> {
    const gate = new Gate(await this.kernel('hold'), this.pinned(Int32Array, 3), limitMs);
    this.#undo.push(() => {
      gate.release();
    });
    return gate;
  }

  array<C extends ArrayType>(type: C, length: number): DeviceArray<InstanceType<C>> {
    return this.#freeLater(this.device.allocate(type, length));
  }

  pinned<C extends ArrayType>(type: C, length: number): InstanceType<C> {
    return this.#freeLater(this.device.allocatePinned(type, length));
  }

  managed<C extends ArrayType>(type: C, length: number): InstanceType<C> {
    return this.#freeLater(this.device.allocateManaged(type, length));
  }

  /** Returns a queue that has already run a command, so that its driver resources exist. */
  async queue(options?: QueueOptions): Promise<Queue> {
    const queue = this.device.createQueue(options);
    this.#undo.push(() => queue.close());
    await queue.record().wait();
    return queue;
  }

  async cleanUp(): Promise<void> {
    if (this.#undo.length === 0) return;
    for (const undo of this.#undo.reverse()) await undo();
    await this.device.trim();
  }

  #freeLater<T extends DeviceArray | ArrayBufferView>(memory: T): T {
    this.#undo.push(() => {
      this.device.free(memory);
    });
    return memory;
  }
}
