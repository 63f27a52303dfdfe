// Only compiled, never run. Every public name is used, and each result has exactly the type shown.
import type * as T from 'gpu-offload';
import * as algorithms from 'gpu-offload/algorithms';
import { formatReport, type Report, startProfile } from 'gpu-offload/profile';
import {
  alloc,
  attachTool,
  from,
  getBackends,
  getDevice,
  getDevices,
  OffloadError,
  openShared,
  registerModule,
  release,
  to,
  tofrom,
} from 'gpu-offload';

type Same<A, B> =
  (<X>() => X extends A ? 1 : 2) extends <X>() => X extends B ? 1 : 2 ? true : false;
declare function is<Expected>(): <Actual>(
  value: Actual,
  ...mismatch: Same<Actual, Expected> extends true ? [] : [never]
) => void;
// @ts-expect-error `any` passes for nothing
is<number>()(JSON.parse('1'));

type Floats = Float32Array<ArrayBuffer>;
const x = new Float32Array(8);
const views: T.View[] = [x, Buffer.alloc(1), new DataView(new SharedArrayBuffer(8))];

// Devices
const device = getDevice();
is<T.Device>()(getDevice('cuda:1'));
is<T.Device[]>()(getDevices());
is<{ kind: T.DeviceKind; available: boolean; reason?: string }[]>()(getBackends());
is<string>()(device.id);
is<T.DeviceKind>()(device.kind);
is<OffloadError | undefined>()(device.lost);
is<T.DeviceProperties>()(device.properties);
is<T.DeviceStats>()(device.stats());
is<Promise<void>>()(device.trim());
is<Promise<void>>()(device.shutdown());
export const laterKind: T.DeviceKind = 'metal';
export const properties: T.DeviceProperties = {
  name: '',
  architecture: 'sm_90',
  totalMemory: 0,
  multiprocessors: 0,
  warpSize: 32,
  maxThreadsPerBlock: 0,
  maxSharedBytes: 0,
};
export const counts: Record<
  | 'mappings'
  | 'liveBytes'
  | 'pooledBytes'
  | 'pinnedBytes'
  | 'uploads'
  | 'uploadedBytes'
  | 'downloads'
  | 'downloadedBytes'
  | 'launches'
  | 'loadedModules',
  number
> = device.stats();

// Mapping
const options: T.ClauseOptions = { present: true, name: 'x' };
const strided: T.CopyOptions = { strided: { runs: 3, length: 1, step: 2 } };
is<T.Clause<Floats, 'to'>>()(to(x, { ...options, always: true }));
is<T.Clause<Floats, 'from'>>()(from(x, { always: true, zero: false, delete: true }));
is<T.Clause<Floats, 'tofrom'>>()(tofrom(x, { always: true }));
is<T.Clause<Floats, 'alloc'>>()(alloc(x, { zero: false }));
is<T.Clause<Floats, 'release'>>()(release(x, { delete: true }));
is<'to'>()(to(x).type);
is<Floats>()(to(x).view);
export const clauses: T.Clause[] = [to(x), from(x), tofrom(x), alloc(x), release(x)];
is<Promise<void>>()(device.enterData(alloc(x), ...views.map((view) => to(view))));
is<Promise<void>>()(device.exitData(from(x), release(x)));
is<Promise<void>>()(device.update(to(x, strided), from(x, strided)));
is<Promise<number>>()(
  device.region([to(x), from(x), tofrom(x), alloc(x)] as const, () => x.length),
);
is<Promise<string>>()(device.region([], async () => device.id));
is<boolean>()(device.isPresent(x));
is<T.MappingInfo[]>()(device.mappings());
export const info: {
  name?: string;
  hostAddress: bigint;
  deviceAddress: bigint;
  byteLength: number;
  dynamicCount: number;
  holdCount: number;
  permanent: boolean;
} = device.mappings()[0];

// Memory
const allocation: T.AllocateOptions = { zero: false, name: 'a' };
export const arrayTypes: T.ArrayType[] = [Uint8Array, Float64Array, BigInt64Array];
using array = device.allocate(Float32Array, 8, allocation);
is<Promise<Floats>>()(array.subarray(1, 2).subarray().read());
is<Promise<Int32Array<ArrayBuffer>>>()(array.view(Int32Array, 4, 1).view(Int32Array).read());
is<Promise<number>>()(array.at(-1));
is<Promise<bigint>>()(array.view(BigInt64Array).at(0));
is<T.SharedArray<Floats>>()(array.share());
using opened = openShared(array.share());
is<Promise<Floats>>()(opened.read());
using uploaded = await device.upload(x, { name: 'x' });
is<Promise<Floats>>()(uploaded.read());
is<T.Device>()(array.device);
is<bigint>()(array.address);
is<number>()(array.length + array.byteLength);
is<T.DeviceArray<Floats>>()(device.mapped(x));
is<Int32Array<ArrayBuffer>>()(device.allocatePinned(Int32Array, 8, allocation));
is<Int32Array<ArrayBuffer>>()(device.allocateManaged(Int32Array, 8));
is<boolean>()(device.isPinned(x));
device.associate(x, array);
device.disassociate(x);
device.pin(x);
device.unpin(x);
device.free(array);
device.free(x);
await Promise.all([device.copy(array, x), device.copy(x, array), device.copy(array, array)]);
await Promise.all([device.fill(array, 1), device.fill(array, 1n)]);

// Queues
await using queue = device.createQueue();
const event = queue.record();
export const commands: [T.Commands<void>, T.Commands<Promise<void>>] = [queue, device];
is<T.Queue>()(device.queue);
is<T.Device>()(queue.device);
is<void>()(queue.enterData(to(x)));
is<void>()(queue.waitSync());
is<void>()(queue.after(event));
is<T.QueueEvent>()(event);
is<boolean>()(event.done);
is<number>()(event.elapsedSince(event));
is<[void, void, void]>()(await Promise.all([queue.wait(), event.wait(), queue.close()]));

// Kernels
const compile: T.CompileOptions = {
  defines: { TILE: 16, REAL: 'float' },
  includeDirs: ['include'] as const,
  fastMath: true,
  flags: { cuda: ['-G'], hsa: [], cpu: ['-g'] },
};
const modules: T.ModuleOptions[] = [
  { source: '', name: 'a', ...compile },
  { file: 'a.cu', ...compile },
  { file: new URL('file:///a.ptx') },
  { images: [new Uint8Array(), Buffer.alloc(1), ''], name: 'a' },
];
is<T.Module[]>()(modules.map(registerModule));
using module = registerModule('');
const loose = module.kernel('loose', { params: ['int', 'const float*'] });
const typed = module.kernel<[n: number, x: Float32Array]>('typed');
is<T.Kernel>()(loose);
is<T.Module>()(typed.module);
is<string>()(typed.name);
is<Promise<void>>()(device.load(module));
module.global('weights', x);
module.unregister();

const dim: T.Dim = [1, 2, 3] as const;
const shapes: T.Shape[] = [
  8,
  { threads: 8 },
  { threads: [8, 8], block: dim, sharedBytes: 64 },
  { grid: [8], block: 8, sharedBytes: 64 },
];
const everyKind: T.Argument[] = [1, 1n, true, null, x, to(x), from(x), tofrom(x), alloc(x), array];
for (const shape of shapes) is<Promise<void>>()(device.launch(loose, shape, ...everyKind));
interface Job {
  n: number;
  rows: Float32Array[];
}
declare const job: Job;
const nested = module.kernel<[job: Job]>('nested');
is<void>()(queue.launch(loose, 8, job, [1, 2, 3], [x, to(x), null], { box: { low: [0, 0] } }));
is<void>()(queue.launch(nested, 8, { n: 1, rows: [x, to(x), array, null] }));
for (const data of [x, to(x), array, null]) is<void>()(queue.launch(typed, 8, 8, data));

// Tools
const tool: T.Tool<string> = {
  begin: (operation) => operation.kind,
  end: (operation) => is<T.Operation>()(operation),
  complete: (_operation, _data, timing) => is<{ start: number; end: number }>()(timing),
};
using attached = attachTool(tool);
attached.detach();
attachTool({ begin: ({ id }) => id, end: (_, data) => is<number>()(data) });
attachTool({});
export const operation: T.Operation = {
  id: 1,
  parentId: undefined,
  kind: 'a later kind',
  device,
  threadId: 0,
  name: '',
  bytes: 0,
  hostAddress: 0n,
  deviceAddress: 0n,
  site: '',
  error: new OffloadError('ERR_DRIVER', '', { cause: 1 }),
};

// Errors
export const error: Error = new OffloadError('ERR_A_LATER_CODE', '');
if (error instanceof OffloadError) is<T.ErrorCode>()(error.code);

const report: Report = startProfile({ trace: 'trace.json' }).stop();
formatReport({ ...report, findings: report.findings.filter(({ kind }) => kind === 'round trip') });

// Algorithms
const on: algorithms.On = getDevice().queue;
const [keys, tally] = [new Float32Array(1), getDevice().allocate(BigInt64Array, 1)];
const either: algorithms.Data = tally;
const xor: algorithms.Operator = { combine: 'a ^ b', identity: 0n };
is<Promise<void>>()(algorithms.map(on, keys, 'a * tally', { a: 2, tally }));
is<Promise<number>>()(algorithms.reduce(on, keys, 'max'));
is<Promise<bigint>>()(algorithms.reduce(on, tally, xor));
is<Promise<number | bigint>>()(algorithms.reduce<T.View>(on, either));
is<Promise<void>>()(algorithms.scan(on, tally, tally, { operator: xor, exclusive: true }));
is<Promise<void>>()(algorithms.sort(getDevice(), keys, { values: tally, descending: true }));
is<Promise<number>>()(algorithms.select(on, keys, keys, tally));
is<Promise<number>>()(algorithms.reduceByKey(on, { keys, values: tally }, { keys, values: tally }));
is<Promise<{ values: typeof keys; indices: Uint32Array }>>()(algorithms.topK(on, keys, 1));
is<Promise<void>>()(algorithms.random(on, keys, { seed: 1n, distribution: 'normal' }));
