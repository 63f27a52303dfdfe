// The package's public types.
/// <reference lib="esnext.disposable" preserve="true" />
import type { OffloadError } from './base/errors.js';

declare const brand: unique symbol;
declare const unpacked: unique symbol;
/** One of these strings. Later releases may add others. */
type Open<T extends string> = T | (string & {});

/** A typed array, Buffer or DataView, shared or not. */
export type View = ArrayBufferView;
/** What one element of a view is. */
export type ElementOf<T extends View> = T extends BigInt64Array | BigUint64Array
  ? bigint
  : T extends DataView | { readonly BYTES_PER_ELEMENT: number }
    ? number
    : number | bigint;
/** A size in one, two or three dimensions. */
export type Dim = number | readonly [x: number, y?: number, z?: number];
/** A typed array class, such as `Float32Array`. */
export interface ArrayType {
  new (buffer: ArrayBuffer): View;
  /** The size of one element. */
  readonly BYTES_PER_ELEMENT: number;
}

// Devices ---------------------------------------------------------------------------------

/** NVIDIA, AMD or the CPU device. */
export type DeviceKind = Open<'cuda' | 'hsa' | 'cpu'>;

/**
 * On a Queue these return once queued, and throw on a bad call. On a Device they use its default
 * queue, resolve when done, and reject. Scalars and by-value bytes are captured at the call; array
 * bytes are read or written at any time until the command is done.
 */
export interface Commands<Result> {
  /** Adds a dynamic reference to each view, and maps those that are absent. */
  enterData(...clauses: Clause<View, 'to' | 'alloc'>[]): Result;
  /** Takes a dynamic reference from each view. A mapping ends with its last reference. */
  exitData(...clauses: Clause<View, 'from' | 'release'>[]): Result;
  /** Copies views that are present, and changes no count. */
  update(...clauses: Clause<View, 'to' | 'from'>[]): Result;
  /**
   * Runs a kernel, with its arrays mapped meanwhile. Data that was already mapped stays on the
   * device: `update`, or `always`, brings it back.
   */
  launch<A extends readonly Argument[]>(
    kernel: Kernel<A>,
    shape: Shape,
    ...args: Arguments<A>
  ): Result;
  /**
   * Host to device, device to host, or between any two devices, one of them this one. Byte lengths
   * must be equal, and so must element types unless one side is bytes.
   */
  copy(target: DeviceArray | View, source: DeviceArray | View): Result;
  /** Sets every element. `value` converts as a kernel's scalar does. */
  fill(target: DeviceArray, value: number | bigint): Result;
  /** As if the graph's commands were issued here, in order. After a shutdown, `ERR_STALE_HANDLE`. */
  replay(graph: Graph): Result;
}

/** A GPU or a CPU device, from {@link getDevice}. It starts at its first use. */
export interface Device extends Commands<Promise<void>> {
  /** Such as `'cuda:0'`. */
  readonly id: string;
  /** Its backend. */
  readonly kind: DeviceKind;
  /** Its name and limits. */
  readonly properties: DeviceProperties;
  /** Set once a fault has cost the process this device. */
  readonly lost: OffloadError | undefined;

  /** This thread's default queue. It survives a shutdown. */
  readonly queue: Queue;
  /**
   * A queue whose work may overlap that of the others. `close()` waits for its work, and frees it.
   */
  createQueue(options?: QueueOptions): Queue & AsyncDisposable & { close(): Promise<void> };
  /**
   * Records what `body` issues, checks it once, and runs none of it. Each array of a launch or an
   * update must be a device array, or be present. The graph holds them, and its modules, until it is
   * closed. Scalars are fixed at capture. `body` runs at once, and must not be async.
   */
  capture(body: (commands: CapturedCommands) => void): Promise<Graph>;

  /**
   * Holds the clauses mapped while `body` runs, which starts once the uploads are done. Resolves after
   * the copy-back, which follows all work queued on them. If `body` throws, nothing is copied back.
   */
  region<T>(clauses: readonly Clause<View, Held>[], body: () => T | PromiseLike<T>): Promise<T>;

  /** True when every byte of the view lies in one mapping. */
  isPresent(view: View): boolean;
  /**
   * Returns the device copy of a present view. Commands on it are ordered with the mapping's
   * copies, and it becomes stale when the mapping ends.
   */
  mapped<T extends View>(view: T): DeviceArray<T>;
  /** Makes `array` the device copy of `view`, as a permanent mapping. Copies nothing. */
  associate<T extends View>(view: T, array: DeviceArray<T>): void;
  /** Ends an association, with no copy-back. The device array stays allocated. */
  disassociate(view: View): void;
  /** Every thread's mappings on this device. */
  mappings(): MappingInfo[];

  /** Device memory. It is zero-filled before any use on any queue, unless `zero` is false. */
  allocate<C extends ArrayType>(
    type: C,
    length: number,
    options?: AllocateOptions,
  ): DeviceArray<InstanceType<C>> & Disposable;
  /**
   * `allocate` and `copy` in one: a new device array with the view's type and contents. The view's
   * bytes are read at any time until it resolves. If it rejects, nothing stays allocated.
   */
  upload<T extends View>(
    view: T,
    options?: { name?: string },
  ): Promise<DeviceArray<T> & Disposable>;
  /**
   * Host memory that is page-locked for every device of this kind. It is mapped like any array, and
   * copies faster.
   */
  allocatePinned<C extends ArrayType>(
    type: C,
    length: number,
    options?: AllocateOptions,
  ): InstanceType<C>;
  /** Memory that the host and this device both address. Clauses on it do nothing. */
  allocateManaged<C extends ArrayType>(
    type: C,
    length: number,
    options?: AllocateOptions,
  ): InstanceType<C>;
  /**
   * Frees a whole allocation of any of the three kinds. The memory goes after its queued uses, but
   * a typed array is detached at once, so Node must have finished writing it to any socket or file.
   * Garbage collection is the fallback. A shared array goes with its last reference.
   */
  free(memory: DeviceArray | View): void;
  /** Page-locks existing memory. Pins are counted across threads. */
  pin(view: View): void;
  /** Undoes one `pin`. */
  unpin(view: View): void;
  /** True when every byte of the view lies in one pinned range. */
  isPinned(view: View): boolean;
  /** Returns pooled device memory, and freed pinned memory, to the driver. */
  trim(): Promise<void>;
  /** Counts for the whole process. */
  stats(): DeviceStats;

  /**
   * Compiles and loads a module off the event loop. `device.launch` does this itself when it must.
   * `queue.launch` does too, but blocks the thread meanwhile.
   */
  load(module: Module): Promise<void>;
  /**
   * The layout that this device's compiler gives a struct that the module's kernels take, directly
   * or within another. It loads the module first.
   */
  struct<T = Record<string, unknown>>(module: Module, name: string): Promise<Struct<T>>;
  /**
   * Finishes queued work, drops all mappings with no copy-back and lets go of the driver, for every
   * thread. Devices, modules and kernels stay usable: the next use starts it again.
   */
  shutdown(): Promise<void>;
}

/** What a device is, and its limits. */
export interface DeviceProperties {
  /** The GPU's or the processor's model. */
  name: string;
  /** Such as `'sm_90'`, `'gfx942'` or `'x86_64'`. `gpu-offload build` takes it as a `--target`. */
  architecture: string;
  /** In bytes. */
  totalMemory: number;
  /** On the CPU device, cores. */
  multiprocessors: number;
  /** 32 on NVIDIA GPUs and the CPU device; 32 or 64 on AMD GPUs. */
  warpSize: number;
  /** The most threads in a block. A kernel may allow fewer. */
  maxThreadsPerBlock: number;
  /** Static and dynamic shared memory of one block, together. */
  maxSharedBytes: number;
}

/** One device's counts, over all threads. Those of copies and launches go on across shutdowns. */
export interface DeviceStats {
  /** Live mappings. */
  mappings: number;
  /** Device memory in use, in whole blocks. */
  liveBytes: number;
  /** Device memory kept for reuse. */
  pooledBytes: number;
  /** Host memory pinned by `allocatePinned` and `pin`. Staging buffers are not counted. */
  pinnedBytes: number;
  /** Copies from the host. */
  uploads: number;
  /** Their bytes. */
  uploadedBytes: number;
  /** Copies to the host. */
  downloads: number;
  /** Their bytes. */
  downloadedBytes: number;
  /** Kernels launched. */
  launches: number;
  /** Modules now loaded. */
  loadedModules: number;
}

/** Runs commands in order. Its calls return once they are queued. */
export interface Queue extends Commands<void> {
  /** Where its commands run. */
  readonly device: Device;
  /** Waits for everything queued so far. Rejects with the first failure since the last wait. */
  wait(): Promise<void>;
  /** As `wait`, but blocks the thread, and throws. */
  waitSync(): void;
  /** Marks the point after everything queued so far. */
  record(): QueueEvent;
  /** Later work on this queue starts after the event, which may belong to another device. */
  after(event: QueueEvent): void;
}

/** Options of `createQueue`. */
export interface QueueOptions {
  /**
   * On abort, commands not yet started are skipped, and what they were to write is poisoned. The CPU
   * device also stops a running kernel between blocks. Waits and later calls fail with the code
   * `ABORT_ERR`, the name `AbortError`, and the signal's reason as cause. `close()` still succeeds.
   */
  signal?: AbortSignal;
}

/** What the body of a capture may issue. */
export type CapturedCommands = Pick<Commands<void>, 'launch' | 'copy' | 'fill' | 'update'>;

/** Commands that were recorded by `capture`, for `replay` in the same thread. */
export interface Graph extends Disposable {
  /** Where it can be replayed. */
  readonly device: Device;
  /** Lets go of what it holds, after the replays already queued. It copies nothing back. */
  close(): void;
}

/** A point in a queue, from `record()`. */
export interface QueueEvent {
  /** Whether the queue has passed it. */
  readonly done: boolean;
  /** Resolves when it is done. */
  wait(): Promise<void>;
  /** Device time in milliseconds; both events must be done. */
  elapsedSince(start: QueueEvent): number;
}

// Mapping ---------------------------------------------------------------------------------

/** Options of every clause. An unknown option is refused, here and everywhere. */
export interface ClauseOptions {
  /** Fails with `ERR_NOT_PRESENT` unless the view is already mapped. */
  present?: boolean;
  /** Shown in errors, logs and traces. */
  name?: string;
}
/** Options of the clauses that copy. */
export interface CopyOptions extends ClauseOptions {
  /** Copies even though the mapping is neither new nor ending. */
  always?: boolean;
  /**
   * For `update` only, in elements from the view's start: `runs` runs of `length`, starting `step`
   * apart.
   */
  strided?: { runs: number; length: number; step: number };
}
/** With `zero: false`, new device memory keeps whatever it held. */
export type Zero = { zero?: boolean };
/** `delete: true`, in `exitData` only, drops every dynamic reference. */
export type Delete = { delete?: boolean };
/** `zero: false` leaves the memory as it was. `name` is shown in errors, logs and traces. */
export type AllocateOptions = Zero & { name?: string };

/** The clauses that a region or a launch takes. */
export type Held = 'to' | 'from' | 'tofrom' | 'alloc';

/** A view, and what to copy as its mapping begins and ends. Immutable and reusable. */
export interface Clause<T extends View = View, Type extends Held | 'release' = Held | 'release'> {
  /** The function that made it. */
  readonly type: Type;
  /** The host bytes. */
  readonly view: T;
  readonly [brand]: true;
}

/** One mapping, as `mappings()` lists it. */
export interface MappingInfo {
  /** From the `name` option of the clause that began it. */
  name?: string;
  /** Where it starts on the host. */
  hostAddress: bigint;
  /** Where it starts on the device. */
  deviceAddress: bigint;
  /** Its size. */
  byteLength: number;
  /** References from `enterData`, of all threads. */
  dynamicCount: number;
  /** References from regions, launches and graphs. */
  holdCount: number;
  /** Made by `associate` or `module.global`, so it ignores counts. */
  permanent: boolean;
}

/**
 * Device memory, from `allocate`, `upload`, `mapped` or {@link openShared}. A kernel takes it as it
 * takes a typed array.
 */
export interface DeviceArray<T extends View = View> {
  /** Where it is. */
  readonly device: Device;
  /** In elements. */
  readonly length: number;
  /** In bytes. */
  readonly byteLength: number;
  /**
   * The pointer that a kernel gets. The runtime cannot order work that goes through it. If the array
   * is still unused, reading this queues its zeroing on `device.queue`, which such work must follow.
   */
  readonly address: bigint;
  /** A part of the same memory, which keeps its parent alive. Bounds out of range are refused. */
  subarray(begin?: number, end?: number): DeviceArray<T>;
  /** A new host array, read after all work already queued on this memory. */
  read(): Promise<T>;
  /**
   * The same memory as another element type, which keeps its parent alive. `byteOffset` counts from
   * this array's start, and `length` is in the new elements: by default, all that are left. A start
   * that is misaligned for the type is refused.
   */
  view<C extends ArrayType>(
    type: C,
    byteOffset?: number,
    length?: number,
  ): DeviceArray<InstanceType<C>>;
  /**
   * One element, read as `read` does. A negative index counts from the end, and one out of range is
   * refused.
   */
  at(index: number): Promise<ElementOf<T>>;
  /**
   * A value for {@link openShared} in any thread. It holds no reference, so keep this array until it
   * has been opened. An array from `mapped` is refused.
   */
  share(): SharedArray<T>;
}

/** A plain value that names a device array's memory, and survives `postMessage` and `workerData`. */
export interface SharedArray<T extends View = View> {
  readonly [brand]: T;
}

// Kernels ---------------------------------------------------------------------------------

/**
 * Exactly one of these, and a `name` for messages if you like:
 *
 * - `source`: CUDA C++ text.
 * - `file`: the path or `file:` URL of source, a bundle, PTX, a cubin, a fatbin or an AMD code
 * object. It is read at once.
 * - `images`: several of those, as bytes, text or paths. Each device takes the one that fits it.
 */
export type ModuleOptions = { name?: string } & (
  | ({ source: string; file?: never; images?: never } & CompileOptions)
  | ({ file: string | URL; source?: never; images?: never } & CompileOptions)
  | { images: readonly (Uint8Array | string)[]; source?: never; file?: never }
);

/** How source is compiled. */
export interface CompileOptions {
  /** Macros, as `{ NAME: value }`. */
  defines?: Record<string, string | number>;
  /** Folders for `#include`. A file's own folder is searched first. */
  includeDirs?: readonly string[];
  /** Lets the compiler trade accuracy for speed. */
  fastMath?: boolean;
  /**
   * Builds for a debugger. On the CPU device the code is not optimised, gdb stops at its lines and
   * shows its variables, and a fault names its line. NVIDIA's compilers get `-G`, and hiprtc `-g`.
   */
  debug?: boolean;
  /**
   * More compiler options, by kind of device. Those for `cpu` are g++'s, on either of its engines.
   */
  flags?: { cuda?: readonly string[]; hsa?: readonly string[]; cpu?: readonly string[] };
}

/**
 * Kernels and device variables, from {@link registerModule}. Identical registrations, from any
 * thread, are counted: they share one load and its globals.
 */
export interface Module extends Disposable {
  /**
   * A kernel by its source name, `extern "C"` or not: `'saxpy'`, `'ns::scale<float, 3>'`. Parameter
   * types come from the compiler or the bundle. Only a bare image needs `params`, such as
   * `['int', 'const float*']`. A template instance first named after the load is compiled then; in
   * a module with device variables that is `ERR_UNSUPPORTED`.
   */
  kernel<A extends readonly Argument[] = Argument[]>(
    name: string,
    options?: { params?: readonly string[] },
  ): Kernel<A>;
  /**
   * Maps `view` permanently onto a `__device__` or `__constant__` variable, wherever the module is
   * loaded, and uploads it at each load. Binding the same variable to other host bytes is
   * `ERR_IN_USE`.
   */
  global(name: string, view: View): void;
  /**
   * Undoes one registration. Undoing the last unloads the module from every device, after work
   * already queued.
   */
  unregister(): void;
}

/** What `launch` runs. `A` lists the types of its arguments, for TypeScript to check. */
export interface Kernel<A extends readonly Argument[] = Argument[]> {
  /** The name that was given to `module.kernel`. */
  readonly name: string;
  /** Where it came from. */
  readonly module: Module;
  readonly [brand]?: A;
}

/**
 * A bare view is mapped for the launch: `to` for a pointer to const, else `tofrom`. Its element type
 * must be the pointer's (for `float4*`, float; for `char*`, any bytes); `void*` and struct pointers
 * take any view. A struct, by value or by const pointer, takes an object with its fields, and a
 * pointer to pointers takes an array. An array inside either is mapped as if passed by itself. For a
 * by-value struct or vector, a view of exactly its size gives the bytes.
 */
export type Argument =
  | number
  | bigint
  | boolean
  | null
  | View
  | Clause<View, Held>
  | DeviceArray
  | readonly Argument[]
  | { readonly [field: string]: Argument }
  | Fields;
/**
 * A struct whose type is an interface, which no index signature accepts. It is any object but a
 * clause, a kernel, a promise, a collection or a function.
 */
type Fields = object & {
  readonly [brand]?: never;
  readonly [Symbol.toStringTag]?: never;
  readonly [Symbol.iterator]?: never;
  readonly [Symbol.hasInstance]?: never;
};
/** In a kernel's argument types, a struct or vector passed by value. It takes a bare view. */
export type ByValue = View & { readonly [brand]: 'by value' };
/** What one parameter of a kernel takes, or one field or element of it. */
type Pass<T> = Argument extends T ? T : Widened<T>;
/** A view with an optional brand gives a field's bytes, and stays as it is. */
type Widened<T> = T extends ByValue
  ? View
  : T extends View
    ? typeof brand extends keyof T
      ? T
      : T | Clause<T, Held> | DeviceArray<T> | null
    : T extends Clause | DeviceArray
      ? T
      : { readonly [K in keyof T]: Pass<T[K]> };
/**
 * What `launch` takes for a `Kernel<A>`: in place of an array, also a clause, a device array or
 * null.
 */
export type Arguments<A extends readonly Argument[]> = { [K in keyof A]: Pass<A[K]> };

/**
 * A struct's interface extends this to say that `unpack` gives a `T`, which is narrower than what
 * `pack` takes. The typed module's interfaces do.
 */
export interface UnpacksAs<T> {
  readonly [unpacked]?: T;
}
/** What `unpack` gives for a struct whose values are `T`. */
export type Unpacked<T> = typeof unpacked extends keyof T
  ? T extends UnpacksAs<infer U>
    ? unknown extends U
      ? T
      : U
    : T
  : T;

/** A C++ struct as one device lays it out. `T` is the type of its values in JavaScript. */
export interface Struct<T = Record<string, unknown>> {
  /** As C++ spells it, with its namespaces. */
  readonly name: string;
  /** Its `sizeof`. */
  readonly size: number;
  /** Its `alignof`. */
  readonly alignment: number;
  /** In order of offset, with those of its bases. */
  readonly fields: readonly StructField[];
  /**
   * Makes the bytes of an array of structs. Each value is checked as an argument is. A struct that
   * holds a pointer is refused.
   */
  pack(values: readonly T[]): Uint8Array;
  /** The reverse of `pack`. A 64-bit integer becomes a bigint, and a vector `{ x, y, ... }`. */
  unpack(bytes: View): Unpacked<T>[];
}

/** One field of a {@link Struct}. */
export interface StructField {
  /** Its name in the source. */
  readonly name: string;
  /** As C++ spells it. */
  readonly type: string;
  /** In bytes, from the start of the struct. */
  readonly offset: number;
  /** In bytes. */
  readonly size: number;
}

/**
 * How many threads run. A number is `{ threads }`. Threads round up to whole blocks, and the extra
 * ones run. The default block is 256, 32x8 or 8x8x4, by the number of dimensions given. With no
 * threads, a launch does nothing. `sharedBytes` is the size of `extern __shared__` memory.
 */
export type Shape =
  | number
  | { threads: Dim; block?: Dim; sharedBytes?: number; grid?: never }
  | { grid: Dim; block: Dim; sharedBytes?: number; threads?: never };

// Tools -----------------------------------------------------------------------------------

/** Callbacks for {@link attachTool}. */
export interface Tool<Data = unknown> {
  /** An operation is about to be issued. Begins and ends nest strictly. */
  begin?(operation: Operation): Data;
  /** It has been issued, or has failed. `data` is what `begin` returned for this very operation. */
  end?(operation: Operation, data: Data): void;
  /** The device has finished a transfer, fill or kernel. Times are as `performance.now()`. */
  complete?(operation: Operation, data: Data, timing: { start: number; end: number }): void;
}

/**
 * A call, or a step inside one. `deviceAddress`, `error` and the fields about queues, memory,
 * views, clauses and arrays are set by the time of `end`.
 */
export interface Operation {
  /** Unique in the process. */
  readonly id: number;
  /** The operation that was open on this thread when it began. */
  readonly parentId: number | undefined;
  /** A region reports an `enterData` and an `exitData`. A `replay` has its calls inside it. */
  readonly kind: Open<
    | 'enterData'
    | 'exitData'
    | 'update'
    | 'launch'
    | 'capture'
    | 'replay'
    | 'allocate'
    | 'openShared'
    | 'free'
    | 'upload'
    | 'download'
    | 'deviceCopy'
    | 'fill'
    | 'associate'
    | 'disassociate'
    | 'pin'
    | 'unpin'
    | 'kernel'
    | 'deviceInit'
    | 'deviceShutdown'
    | 'moduleLoad'
    | 'moduleUnload'
  >;
  /** Where it happens. */
  readonly device: Device;
  /** The calling thread's `threadId`, from `node:worker_threads`. */
  readonly threadId: number;
  /** The name of its kernel, module or array. */
  readonly name?: string;
  /** How many bytes it copies, fills, allocates or frees. */
  readonly bytes?: number;
  /** Where its bytes start on the host. */
  readonly hostAddress?: bigint;
  /** Where its bytes start on the device. */
  readonly deviceAddress?: bigint;
  /** The caller's `file:line`. */
  readonly site?: string;
  /** Why it failed. */
  readonly error?: OffloadError;

  /** The queue that runs a transfer, fill or kernel. Unique among the process's open queues. */
  readonly queueId?: number;
  /** The device memory that it works on. The same in every thread, and reused once freed. */
  readonly memoryId?: number;
  /** The memory that a deviceCopy reads, unless it goes through the host. */
  readonly sourceMemoryId?: number;
  /** For a transfer, and a mapping's allocate: a view that starts at hostAddress. */
  readonly view?: View;
  /** For a strided transfer: how many runs share its bytes, and the bytes between their starts. */
  readonly strided?: { readonly runs: number; readonly step: number };
  /** The clauses of an enterData, exitData, update or launch. */
  readonly clauses?: readonly ClauseOutcome[];
  /** For a kernel: its pointers into device memory. */
  readonly arrays?: readonly KernelArray[];
  /** For a kernel: the memoryId of each global of its module. */
  readonly globals?: readonly number[];
}

/** A clause, and its mapping as the call left it. Both counts are zero if there is none. */
export interface ClauseOutcome {
  /** The function that made the clause. */
  readonly type: Held | 'release';
  /** Its `always` option. */
  readonly always: boolean;
  /** Its `name` option. */
  readonly name: string | undefined;
  /** Its host bytes. */
  readonly view: View;
  /** The mapping's device memory. */
  readonly memoryId: number | undefined;
  /** References from `enterData`. */
  readonly dynamicCount: number;
  /** References from regions, launches and graphs. */
  readonly holdCount: number;
  /** Whether the mapping ignores counts. */
  readonly permanent: boolean;
}

/** A pointer argument of a kernel, as a tool sees it. */
export interface KernelArray {
  /** Its name in the source, or else 'argument 3'. Inside a struct, its path: 'job.rows[2]'. */
  readonly parameter: string;
  /** Whether it is a pointer to const. */
  readonly readOnly: boolean;
  /** How it was mapped. Undefined for a device array. */
  readonly clause: Held | undefined;
  /** The clause's or the allocation's `name` option. */
  readonly name: string | undefined;
  /** The device memory that it points into. */
  readonly memoryId: number;
  /** The pointer. */
  readonly deviceAddress: bigint;
  /** The size of the argument. */
  readonly bytes: number;
  /** Where its whole mapping or allocation ends, if no other data lies straight after. */
  readonly endAddress: bigint | undefined;
}
