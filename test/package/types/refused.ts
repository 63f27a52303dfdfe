// Only compiled, never run. The compiler must refuse each marked line.
import {
  alloc,
  attachTool,
  from,
  getDevice,
  openShared,
  registerModule,
  release,
  to,
  tofrom,
} from 'gpu-offload';

const device = getDevice();
const x = new Float32Array(8);
const doubles = device.allocate(Float64Array, 8);
const loose = registerModule('').kernel('loose');
const typed = registerModule('').kernel<[n: number, x: Float32Array]>('typed');

// @ts-expect-error entering copies nothing back
device.enterData(from(x));
// @ts-expect-error tofrom is for regions and launches
device.queue.enterData(tofrom(x));
// @ts-expect-error exiting uploads nothing
device.exitData(to(x));
// @ts-expect-error update only copies
device.update(alloc(x));
// @ts-expect-error a region releases by ending
device.region([release(x)], () => {});
// @ts-expect-error only a launch takes a bare view
device.enterData(x);
// @ts-expect-error clauses come from the clause functions
device.enterData({ type: 'to', view: x });
// @ts-expect-error a clause is immutable
to(x).view = x;
// @ts-expect-error a plain Array has no bytes to map
to([1, 2]);
// @ts-expect-error a buffer needs a view
to(x.buffer);
// @ts-expect-error unknown option
to(x, { alway: true });
// @ts-expect-error delete is for leaving
to(x, { delete: true });
// @ts-expect-error alloc copies nothing
alloc(x, { always: true });
// @ts-expect-error strided is for update, which takes no tofrom
tofrom(x, { strided: { runs: 1, length: 1, step: 1 } });

// @ts-expect-error too few arguments
device.launch(typed, 8, 8);
// @ts-expect-error too many arguments
device.launch(typed, 8, 8, x, x);
// @ts-expect-error the wrong element type
device.launch(typed, 8, 8, new Float64Array(8));
// @ts-expect-error the wrong element type in a clause
device.launch(typed, 8, 8, to(new Float64Array(8)));
// @ts-expect-error the wrong element type on the device
device.launch(typed, 8, 8, doubles);
// @ts-expect-error a scalar is never null
device.launch(typed, 8, null, x);
// @ts-expect-error a launch holds its arguments
device.launch(loose, 8, release(x));
// @ts-expect-error and those in an array
device.launch(loose, 8, [release(x)]);
// @ts-expect-error a promise is no struct
device.launch(loose, 8, Promise.resolve(x));
// @ts-expect-error a buffer needs a view
device.launch(loose, 8, x.buffer);
const nested = registerModule('').kernel<[job: { rows: Float32Array[] }]>('nested');
// @ts-expect-error an array within an argument keeps its element type
device.launch(nested, 8, { rows: [to(new Float64Array(8))] });
// @ts-expect-error a string is no argument
device.launch(loose, 8, '1');
// @ts-expect-error threads or a grid, not both
device.launch(loose, { threads: 8, grid: 1, block: 8 });
// @ts-expect-error a grid needs its block
device.launch(loose, { grid: 1 });
// @ts-expect-error at most three dimensions
device.launch(loose, { threads: [1, 1, 1, 1] });
// @ts-expect-error a Queue call gives no promise
device.queue.launch(loose, 8).then(() => {});
// @ts-expect-error the default queue cannot be closed
device.queue.close();

// @ts-expect-error one of source, file and images
registerModule({ source: '', file: 'a.cu' });
// @ts-expect-error images are already compiled
registerModule({ images: [], defines: {} });
// @ts-expect-error flags go by device kind
registerModule({ source: '', flags: ['-O2'] });

// @ts-expect-error only typed arrays can be allocated
device.allocate(Array, 8);
// @ts-expect-error fill works on device memory
device.fill(x, 0);
// @ts-expect-error only what share() gave can be opened
openShared(doubles);
// @ts-expect-error a shared array must be opened first
device.fill(doubles.share(), 0);
// @ts-expect-error an upload overwrites all of its memory
device.upload(x, { zero: false });
// @ts-expect-error the host cannot index device memory
console.log(doubles[0]);
// @ts-expect-error end gets what begin returned
attachTool({ begin: () => 1, end: (_, data: string) => data });
