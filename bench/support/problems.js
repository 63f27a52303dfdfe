// Inputs, plain loops and checks that we and the JS peers share. Every value is exact in float32.
import assert from 'node:assert/strict';

function ramp(length) {
  return new Float32Array(length).map((_, i) => i % 100);
}

function assertSame(actual, expected) {
  assert.equal(actual.length, expected.length);
  const wrong = expected.findIndex((value, i) => actual[i] !== value);
  assert.equal(wrong, -1, `Element ${wrong} is ${actual[wrong]}, not ${expected[wrong]}.`);
}

export function saxpyLoop(n, a, x, y) {
  for (let i = 0; i < n; i++) y[i] += a * x[i];
}

/** `check` takes y after one step. */
export function saxpyProblem(n) {
  const x = ramp(n);
  const expected = () => x.map((value) => 1 + 2 * value);
  return { a: 2, x, y: new Float32Array(n).fill(1), check: (y) => assertSame(y, expected()) };
}

export function jacobiLoop(n, input, output) {
  for (let y = 1; y < n - 1; y++) {
    for (let i = y * n + 1; i < (y + 1) * n - 1; i++) {
      output[i] = 0.25 * (input[i - 1] + input[i + 1] + input[i - n] + input[i + n]);
    }
  }
}

/** `check` takes the output after one sweep, whose border is zero. */
export function jacobiProblem(n) {
  function meanAround(_, i) {
    const inside = i > n && i < n * (n - 1) && i % n > 0 && i % n < n - 1;
    return inside ? (((i - 1) % 100) + ((i + 1) % 100) + ((i - n) % 100) + ((i + n) % 100)) / 4 : 0;
  }
  const input = ramp(n * n);
  const check = (output) => assertSame(output, input.map(meanAround));
  return { input, output: new Float32Array(n * n), check };
}
