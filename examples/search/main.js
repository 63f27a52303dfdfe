// An HTTP server that finds the vectors nearest to a query, exactly, by cosine similarity.
// node examples/search/main.js [port] [vectors.fvecs]
//
//   GET /search?k=5&id=7   the neighbours of vector 7
//   POST /search?k=5       those of the JSON array in the body
import { createServer } from 'node:http';
import { getDevice, registerModule } from 'gpu-offload';
import { topK } from 'gpu-offload/algorithms';
import { randomVectors, readVectors } from './vectors.js';

// Without a limit, waits would grow without end, and a full queue blocks the event loop.
const MOST_PENDING = 16;
const MOST_K = 1000;

const [port, path] = [Number(process.argv[2] ?? 8080), process.argv[3]];
if (!(Number.isInteger(port) && port >= 0 && port < 65536)) {
  console.error('Usage: main.js [port] [vectors.fvecs], where port 0 takes any that is free');
  process.exit(2);
}

const device = getDevice();
const loading = path ? readVectors(device, path) : randomVectors(device, 20_000, 128);
const { vectors, count, dimensions } = await loading.catch(({ message }) => {
  console.error(`${message}.`);
  process.exit(1);
});
const cosines = registerModule({ file: new URL('cosine.cu', import.meta.url) }).kernel('cosines');
const shape = { grid: 8 * device.properties.multiprocessors, block: 256 };
const scores = device.allocate(Float32Array, count, { name: 'scores' });
let pending = 0;

async function nearest(query, k) {
  // Requests can share `scores`: nothing is awaited between these calls, so none comes between them.
  const [, { values, indices }] = await Promise.all([
    device.launch(cosines, shape, count, dimensions, vectors, query, scores),
    topK(device, scores, k),
  ]);
  return Array.from(indices, (id, at) => ({ id, score: values[at] }));
}

const refusal = (status, message) => Object.assign(new Error(message), { status });

function wholeNumber(name, text, least, most) {
  const value = /^\d+$/.test(text) ? Number(text) : NaN;
  if (value >= least && value <= most) return value;
  throw refusal(400, `${name} takes a whole number from ${least} to ${most}.`);
}

async function queryIn(request) {
  let text = '';
  for await (const chunk of request) if (text.length <= 40 * dimensions + 100) text += chunk;
  try {
    const numbers = JSON.parse(text);
    const query = Float32Array.from(numbers, (each) => (typeof each === 'number' ? each : NaN));
    if (query.length === dimensions && query.every(Number.isFinite)) return query;
  } catch {
    // It is refused below.
  }
  throw refusal(400, `The body must be a JSON array of ${dimensions} numbers.`);
}

async function answer(request) {
  const [route, search] = request.url.split('?');
  if (route !== '/search') throw refusal(404, 'There is only /search.');
  const parameters = new URLSearchParams(search);
  const mostK = Math.min(MOST_K, count);
  const k = wholeNumber('k', parameters.get('k') ?? Math.min(10, count), 1, mostK);
  let query;
  if (request.method === 'POST') {
    query = await queryIn(request);
  } else {
    const id = wholeNumber('id', parameters.get('id'), 0, count - 1);
    query = vectors.subarray(id * dimensions, (id + 1) * dimensions);
  }
  if (pending >= MOST_PENDING) throw refusal(503, 'The device is busy. Try again later.');
  pending++;
  return { matches: await nearest(query, k).finally(() => pending--) };
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request).then(
    (result) => [200, result],
    ({ status = 500, message }) => [status, { error: message }],
  );
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(`${JSON.stringify(body)}\n`);
});
server.listen(port, '127.0.0.1', () => {
  console.log(`Try http://127.0.0.1:${server.address().port}/search?id=0 among ${count} vectors`);
});
server.on('error', ({ message }) => {
  console.error(`${message}. Name another port.`);
  process.exit(1);
});
// Requests under way are answered first.
process.once('SIGINT', () => server.close());
