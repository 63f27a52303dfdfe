// What the algorithms do, as plain JavaScript loops. Each returns its results.

export function map(a, x, y) {
  for (let i = 0; i < x.length; i++) y[i] = a * x[i] + y[i];
  return [y];
}

export function reduce(x) {
  let sum = 0;
  for (let i = 0; i < x.length; i++) sum += x[i];
  return [sum];
}

export function scan(out, x) {
  let sum = 0;
  for (let i = 0; i < x.length; i++) out[i] = sum += x[i];
  return [out];
}

export function select(out, x) {
  let count = 0;
  for (let i = 0; i < x.length; i++) if (x[i] < 0.5) out[count++] = x[i];
  return [out.subarray(0, count)];
}

export function reduceByKey(outKeys, out, keys, x) {
  let runs = 0;
  for (let i = 0; i < x.length; runs++) {
    const key = keys[i];
    let sum = 0;
    for (; i < x.length && keys[i] === key; i++) sum += x[i];
    outKeys[runs] = key;
    out[runs] = sum;
  }
  return [outKeys.subarray(0, runs), out.subarray(0, runs)];
}

/** It inserts into a sorted list, which few elements enter. */
export function topK(x, k) {
  const [values, indices] = [new Float32Array(k).fill(-Infinity), new Uint32Array(k)];
  let worst = -Infinity;
  for (let i = 0; i < x.length; i++) {
    if (x[i] <= worst) continue;
    let at = k - 1;
    for (; at > 0 && values[at - 1] < x[i]; at--) {
      values[at] = values[at - 1];
      indices[at] = indices[at - 1];
    }
    values[at] = x[i];
    indices[at] = i;
    worst = values[k - 1];
  }
  return [values, indices];
}

/** The high word of a product of two words, from their halves. */
function highWord(a, b) {
  const middle = Math.imul(a >>> 16, b & 0xffff) + (Math.imul(a & 0xffff, b & 0xffff) >>> 16);
  const other = Math.imul(a & 0xffff, b >>> 16) + (middle & 0xffff);
  return (Math.imul(a >>> 16, b >>> 16) + (middle >>> 16) + (other >>> 16)) | 0;
}

/** Philox with a seed of zero. */
export function random(out) {
  for (let i = 0; i < out.length; i += 4) {
    let a = i >> 2;
    let b = 0;
    let c = 0;
    let d = 0;
    for (let round = 0; round < 10; round++) {
      const nextA = highWord(0xcd9e8d57, c) ^ b ^ Math.imul(round, 0x9e3779b9);
      const nextC = highWord(0xd2511f53, a) ^ d ^ Math.imul(round, 0xbb67ae85);
      b = Math.imul(0xcd9e8d57, c);
      d = Math.imul(0xd2511f53, a);
      a = nextA;
      c = nextC;
    }
    out[i] = (a >>> 8) / 2 ** 24;
    out[i + 1] = (b >>> 8) / 2 ** 24;
    out[i + 2] = (c >>> 8) / 2 ** 24;
    out[i + 3] = (d >>> 8) / 2 ** 24;
  }
  return [out];
}
