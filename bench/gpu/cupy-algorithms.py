"""The problems of support/algorithm-problems.js in CuPy: cupy-algorithms.py GPU LENGTH

It answers each line "NAME COUNT" with the milliseconds for one call. It waits for each call, as
the other side does.
"""

import sys
from time import perf_counter

import cupy

BEST = 100

cupy.cuda.Device(int(sys.argv[1])).use()
stream = cupy.cuda.Stream(non_blocking=True)
stream.use()

bits = cupy.arange(int(sys.argv[2]), dtype=cupy.uint32)
for _ in range(2):
    bits = (bits ^ (bits >> 16)) * cupy.uint32(0x45D9F3B)
bits ^= bits >> 16
x = (bits >> 8).astype(cupy.float32) / cupy.float32(2**24)
y = cupy.zeros_like(x)
keys = cupy.cumsum(bits % 64 == 0, dtype=cupy.int32)
del bits

saxpy = cupy.ElementwiseKernel("float32 a, float32 x", "float32 y", "y = a * x + y", "saxpy")
generator = cupy.random.Generator(cupy.random.Philox4x3210(0))


def sort():
    y[...] = x
    y.sort()


def reduce_by_key():
    """CuPy has no such function, so this takes differences of a running sum."""
    ends = cupy.append(cupy.flatnonzero(keys[1:] != keys[:-1]), keys.size - 1)
    return keys[ends], cupy.diff(cupy.cumsum(x, dtype=cupy.float64)[ends], prepend=0)


def top_k():
    best = cupy.argpartition(x, x.size - BEST)[-BEST:]
    best = best[cupy.argsort(-x[best])]
    return x[best].get(), best.get()


OPERATIONS = {
    "map": lambda: saxpy(cupy.float32(2), x, y),
    "reduce": lambda: float(x.sum()),
    "scan": lambda: cupy.cumsum(x, out=y),
    "sort": sort,
    "select": lambda: x[x < 0.5],
    "reduceByKey": reduce_by_key,
    "topK": top_k,
    "random": lambda: generator.random(dtype=cupy.float32, size=y.size, out=y),
}

assert abs(OPERATIONS["reduce"]() / x.size - 0.5) < 0.01
assert top_k()[0][0] == float(x.max())
print("ready", flush=True)
for line in sys.stdin:
    name, count = line.split()
    start = perf_counter()
    for _ in range(int(count)):
        OPERATIONS[name]()
        stream.synchronize()
    print((perf_counter() - start) * 1e3 / int(count), flush=True)
