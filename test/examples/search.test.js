import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { seeded } from '../algorithms/support/arrays.js';
import { runNode, startNode } from '../support/child.js';
import { describeEachDevice } from '../support/devices.js';
import { scratchFolder } from '../support/scratch.js';
import { mainOf } from './run-example.js';

const [COUNT, DIMENSIONS] = [150, 70];
const below = seeded(1);
const newVector = () => Array.from({ length: DIMENSIONS }, () => below(201) - 100);
const vectors = Array.from({ length: COUNT }, newVector);
vectors[5].fill(0);

function savedAs(bytes) {
  const path = join(scratchFolder(), 'vectors.fvecs');
  writeFileSync(path, bytes);
  return path;
}

const asFvecs = (vector) =>
  [Int32Array.of(vector.length), Float32Array.from(vector)].map(({ buffer }) =>
    Buffer.from(buffer),
  );

function nearest(query, k) {
  const cosine = (vector) =>
    vector.reduce((dot, each, at) => dot + each * query[at], 0) /
    (Math.hypot(...vector) * Math.hypot(...query));
  return vectors
    .map((vector, id) => ({ id, score: cosine(vector) || 0 }))
    .sort((a, b) => b.score - a.score)
    .slice(0, k)
    .map(({ id, score }) => ({ id, score: expect.closeTo(score, 5) }));
}

describeEachDevice('the search example', (device) => {
  test('gives each request the neighbours that a loop finds, and refuses bad ones', async () => {
    const path = savedAs(Buffer.concat(vectors.flatMap(asFvecs)));
    const { child, ended } = startNode([mainOf('search'), '0', path], {
      env: { OFFLOAD_DEVICE: device.id },
    });
    const first = await Promise.race([once(child.stdout, 'data').then(String), ended]);
    expect(first).toEqual(expect.stringMatching(/^Try http:\/\/127\.0\.0\.1:\d+.* 150 vectors/));
    const { origin } = new URL(first.split(' ')[1]);
    async function ask(target, body) {
      const method = body === undefined ? 'GET' : 'POST';
      const headers = { connection: 'close' };
      const response = await fetch(origin + target, { method, body, headers });
      return { status: response.status, ...(await response.json()) };
    }

    // These all arrive while the kernels compile.
    const query = newVector();
    const answers = await Promise.all([
      ask('/search?id=7'),
      ask(`/search?k=${COUNT}`, JSON.stringify(query)),
      ask('/search?id=149&k=1'),
    ]);
    const expected = [nearest(vectors[7], 10), nearest(query, COUNT), nearest(vectors[149], 1)];
    expect(answers).toEqual(expected.map((matches) => ({ status: 200, matches })));

    const notVector = 'The body must be a JSON array of 70 numbers.';
    for (const [target, body, status, error] of [
      ['/search?id=150', undefined, 400, 'id takes a whole number from 0 to 149.'],
      ['/search?id=1&k=0', undefined, 400, 'k takes a whole number from 1 to 150.'],
      ['/search', '[1, 2', 400, notVector],
      ['/search', JSON.stringify(query.with(3, null)), 400, notVector],
      ['/', undefined, 404, 'There is only /search.'],
    ]) {
      expect(await ask(target, body)).toEqual({ status, error });
    }
    child.kill('SIGINT');
    expect(await ended).toMatchObject({ status: 0, stderr: '' });
  });
});

test('the search example refuses a file that is cut short', async () => {
  const path = savedAs(Buffer.concat(vectors.flatMap(asFvecs)).subarray(0, -1));
  const { status, stderr } = await runNode([mainOf('search'), '0', path]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^.* is not an .fvecs file.*\n$/)]);
});
