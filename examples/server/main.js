// An HTTP server that prices options by simulation, and keeps answering while the device works.
// When a client goes away, its work is cancelled.
// node examples/server/main.js [port]
import { createServer } from 'node:http';
import { from, getDevice, registerModule } from 'gpu-offload';

const [GRID, BLOCK, PATHS_PER_THREAD] = [128, 256, 16];
// Without a limit, waits would grow without end. Each request also has a queue, which has a thread.
const MOST_PENDING = 16;
const PARAMETERS = {
  spot: { usual: 100, least: 0, most: 1e6 },
  strike: { usual: 100, least: 0, most: 1e6 },
  rate: { usual: 0.05, least: -0.5, most: 0.5 },
  volatility: { usual: 0.2, least: 0, most: 1 },
  years: { usual: 1, least: 0, most: 10 },
  fixings: { usual: 12, least: 1, most: 365, whole: true },
};

const port = Number(process.argv[2] ?? 8080);
if (!(Number.isInteger(port) && port >= 0 && port < 65536)) {
  console.error('Usage: main.js [port], where port 0 takes any that is free');
  process.exit(2);
}

const device = getDevice();
const module = registerModule({ file: new URL('asian-call.cu', import.meta.url) });
const asianCall = module.kernel('asianCall');
await device.load(module); // or the first queue.launch would block to compile
let pending = 0;

async function price({ spot, strike, rate, volatility, years, fixings }, signal) {
  const terms = [PATHS_PER_THREAD, fixings, spot, strike, rate, volatility, years];
  const samples = new Float32Array(GRID * BLOCK);
  const queue = device.createQueue({ signal });
  try {
    queue.launch(asianCall, { grid: GRID, block: BLOCK }, ...terms, from(samples));
    await queue.wait(); // rejects if the signal aborts
  } finally {
    await queue.close();
  }
  const mean = samples.reduce((sum, value) => sum + value) / samples.length;
  const squares = samples.reduce((sum, value) => sum + (value - mean) ** 2, 0);
  return { price: mean, standardError: Math.sqrt(squares) / samples.length };
}

async function answer(target, signal) {
  const [path, query] = target.split('?');
  if (path === '/status') return [200, { device: device.id, pending }];
  if (path !== '/price') return [404, { error: 'There are only /price and /status.' }];

  const terms = Object.fromEntries(
    Object.entries(PARAMETERS).map(([name, { usual }]) => [name, usual]),
  );
  for (const [name, text] of new URLSearchParams(query)) {
    if (!Object.hasOwn(terms, name)) return [400, { error: `There is no parameter ${name}.` }];
    const { least, most, whole } = PARAMETERS[name];
    const value = (terms[name] = text.trim() ? Number(text) : NaN);
    if (!(value >= least && value <= most) || (whole && !Number.isInteger(value))) {
      return [
        400,
        { error: `${name} takes a ${whole ? 'whole ' : ''}number from ${least} to ${most}.` },
      ];
    }
  }

  if (pending >= MOST_PENDING) return [503, { error: 'The device is busy. Try again later.' }];
  pending++;
  return [200, await price(terms, signal).finally(() => pending--)];
}

const server = createServer(async (request, response) => {
  const client = new AbortController();
  response.on('close', () => client.abort());
  const [status, body] = await answer(request.url, client.signal).catch(({ message }) => [
    500,
    { error: message },
  ]);
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(`${JSON.stringify(body)}\n`);
});
server.listen(port, '127.0.0.1', () => {
  console.log(
    `Try http://127.0.0.1:${server.address().port}/price?strike=105&fixings=52 and /status`,
  );
});
server.on('error', ({ message }) => {
  console.error(`${message}. Name another port.`);
  process.exit(1);
});
// Requests under way are answered first.
process.once('SIGINT', () => server.close());
