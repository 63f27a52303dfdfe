"""The benchmark's operations in CuPy: cupy-peer.py GPU SOURCE BYTES

It answers each line "OPERATION BYTES COUNT" with the milliseconds for one operation.
"""

import sys
from pathlib import Path
from statistics import median
from time import perf_counter

import cupy
import cupyx
import numpy

REPLAYED_LAUNCHES = 100

cupy.cuda.Device(int(sys.argv[1])).use()
module = cupy.RawModule(code=Path(sys.argv[2]).read_text())
stream = cupy.cuda.Stream(non_blocking=True)
stream.use()
pageable = (numpy.arange(int(sys.argv[3]) // 4) % 100 + 1).astype(numpy.float32)
pinned = cupyx.empty_like_pinned(pageable)
pinned[:] = pageable
arrays = tuple(cupy.asarray(pageable) for _ in range(3))


def time_copies(operation, size, count):
    host = (pinned if "pinned" in operation else pageable)[: size // 4]
    device = arrays[0][: size // 4]
    start = perf_counter()
    for _ in range(count):
        if "upload" in operation:
            device.set(host)
        else:
            device.get(out=host)
        stream.synchronize()
    return (perf_counter() - start) * 1e3 / count


def time_launches(operation, size, count):
    awaited = operation == "awaited"
    kernel = module.get_function("add" if awaited else operation)
    grid, block = ((size // 4 // 256,), (256,)) if size > 0 else ((1,), (1,))
    start = perf_counter()
    for _ in range(count):
        kernel(grid, block, arrays)
        if awaited:
            stream.synchronize()
    stream.synchronize()
    return (perf_counter() - start) * 1e3 / count


def capture():
    kernel = module.get_function("add")
    stream.begin_capture()
    for _ in range(REPLAYED_LAUNCHES):
        kernel((1,), (1,), arrays)
    return stream.end_capture()


def time_replays(count):
    start = perf_counter()
    for _ in range(count):
        graph.launch(stream)
    stream.synchronize()
    return (perf_counter() - start) * 1e3 / count


def time_by_events(count):
    kernel = module.get_function("spin")
    pairs = [(cupy.cuda.Event(), cupy.cuda.Event()) for _ in range(count)]
    for start, end in pairs:
        start.record(stream)
        kernel((1,), (1,), arrays)
        end.record(stream)
    stream.synchronize()
    return median(cupy.cuda.get_elapsed_time(start, end) for start, end in pairs)


def measure(operation, size, count):
    if operation == "events":
        return time_by_events(count)
    if operation == "replay":
        return time_replays(count)
    return (time_copies if "load" in operation else time_launches)(operation, size, count)


time_launches("add", 0, 1)
assert arrays[2][0] == 3
graph = capture()
time_replays(1)
assert arrays[2][0] == 3 + 2 * REPLAYED_LAUNCHES
print("ready", flush=True)
for line in sys.stdin:
    operation, size, count = line.split()
    print(measure(operation, int(size), int(count)), flush=True)
