import { once } from 'node:events';
import { request } from 'node:http';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { describeEachDevice, needManagedMemory } from '../support/devices.js';
import { runNode, startNode } from '../support/child.js';
import { expectNoFindings, INSPECTED, mainOf } from './run-example.js';

const MOST_PENDING = 16;

async function startServer(device, { args = [], env } = {}) {
  const { child, ended } = startNode([...args, mainOf('server'), '0'], {
    env: { OFFLOAD_DEVICE: device.id, ...env },
    ipc: true,
    // The profiler passes this signal on to its program, which it could not do with SIGKILL.
    killSignal: 'SIGTERM',
  });
  const first = await Promise.race([once(child.stdout, 'data').then(String), ended]);
  expect(first).toEqual(expect.stringMatching(/^Try http:\/\/127\.0\.0\.1:\d+/));
  const { origin } = new URL(first.split(' ')[1]);
  return {
    child,
    origin,
    async get(path) {
      const response = await fetch(origin + path, { headers: { connection: 'close' } });
      return { status: response.status, ...(await response.json()) };
    },
    async stop() {
      child.kill('SIGINT');
      const { status, stderr } = await ended;
      return { status, stderr };
    },
  };
}

async function startHeld(device) {
  const args = [`--import=${new URL('hold-queues.js', import.meta.url)}`];
  const server = await startServer(device, { args });
  server.child.send('hold');
  await once(server.child, 'message');
  return server;
}

/** With one fixing, the option is a plain call, which has the formula of Black and Scholes. */
function plainCall({ spot = 100, strike = 100, rate = 0.05, volatility = 0.2, years = 1 }) {
  const normalBelow = (x) => {
    let [term, sum] = [x, x];
    for (let k = 3; k < 200; k += 2) sum += term *= (x * x) / k;
    return 0.5 + (sum * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI);
  };
  const spread = volatility * Math.sqrt(years);
  const d = (Math.log(spot / strike) + rate * years) / spread + spread / 2;
  return spot * normalBelow(d) - strike * Math.exp(-rate * years) * normalBelow(d - spread);
}

function expectPrice({ status, price, standardError }, exact) {
  expect(status).toBe(200);
  expect(standardError).toBeLessThan(exact / 200);
  expect(Math.abs(price - exact)).toBeLessThan(4 * standardError);
}

describeEachDevice('the server example', (device) => {
  test('gives the prices that formulas give, with no waste or mistake', async () => {
    const { get, stop } = await startServer(device, INSPECTED);
    const terms = { spot: 50, strike: 45, rate: 0.02, volatility: 0.4, years: 2, fixings: 1 };
    expectPrice(await get(`/price?${new URLSearchParams(terms)}`), plainCall(terms));
    // With no strike it pays the average, and a share is expected to grow at the rate.
    const average = (100 * (Math.exp(0.1) + Math.exp(0.2) + Math.exp(0.3))) / 3;
    expectPrice(await get('/price?strike=0&rate=0.3&fixings=3'), average * Math.exp(-0.3));

    for (const [path, status, error] of [
      ['/price?fixings=1.5', 400, 'fixings takes a whole number from 1 to 365.'],
      ['/price?spot=', 400, 'spot takes a number from 0 to 1000000.'],
      ['/price?years=soon', 400, 'years takes a number from 0 to 10.'],
      ['/price?colour=3', 400, 'There is no parameter colour.'],
      ['/', 404, 'There are only /price and /status.'],
    ]) {
      expect(await get(path)).toEqual({ status, error });
    }
    expectNoFindings(await stop(), 'asianCall');
  });

  test('answers while the device is held, and then gives each request its own price', async ({
    skip,
  }) => {
    needManagedMemory(device, skip);
    const { child, get, stop } = await startHeld(device);

    const strikes = Array.from({ length: MOST_PENDING + 1 }, (_, i) => 80 + 2 * i);
    const answers = strikes.map((strike) => get(`/price?fixings=1&strike=${strike}`));
    // Only the one request too many can be answered yet.
    expect(await Promise.race(answers)).toMatchObject({ status: 503 });
    expect(await get('/status')).toEqual({ status: 200, device: device.id, pending: MOST_PENDING });

    child.send('release');
    const prices = await Promise.all(answers);
    const refused = prices.findIndex(({ status }) => status === 503);
    strikes.forEach((strike, i) => i === refused || expectPrice(prices[i], plainCall({ strike })));
    expect(await get('/status')).toMatchObject({ pending: 0 });
    expect(await stop()).toEqual({ status: 0, stderr: '' });
  });

  test('cancels the work of a client that goes away, and no other', async ({ skip }) => {
    needManagedMemory(device, skip);
    const { child, origin, get, stop } = await startHeld(device);
    const untilPending = async (count) => {
      while ((await get('/status')).pending !== count);
    };
    const [kept, abandoned] = [get('/price?fixings=1'), request(`${origin}/price`).end()];
    await untilPending(2);
    await once(abandoned.destroy(), 'error');
    // The device is still held, so only a cancellation can have ended that request.
    await untilPending(1);
    child.send('release');
    expectPrice(await kept, plainCall({}));
    expect(await stop()).toEqual({ status: 0, stderr: '' });
  });
});

test('the server example says so if its port is taken', async () => {
  const other = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => other.close());
  await once(other, 'listening');
  const { status, stderr } = await runNode([mainOf('server'), String(other.address().port)]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^.*in use.*another port.\n$/)]);
});

test('the server example refuses a port that is not one', async () => {
  const { status, stderr } = await runNode([mainOf('server'), '70000']);
  expect([status, stderr]).toEqual([2, expect.stringMatching(/^Usage: /)]);
});
