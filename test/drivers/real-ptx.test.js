// The driver stand-in is as strict with real PTX as with its own NVRTC's builds.
import { describe, expect, test } from 'vitest';
import { getDevice, registerModule } from 'gpu-offload';
import { describeOnStandIn } from '../support/devices.js';
import { expectError } from '../support/expectations.js';
import { calls, callsSince, standInRunsPtx, violations } from './cuda-stand-in.js';

const ptx = (body) =>
  Buffer.from(`
    .version 8.0
    .target sm_80
    .address_size 64
    .visible .entry put(.param .u8 small, .param .u64 out) {
      .reg .b32 %r;
      .reg .b64 %out;
      ld.param.u8 %r, [small];
      ld.param.u64 %out, [out];
      ${body}
      ret;
    }`);
const STORE = 'st.global.u32 [%out], %r;';

async function put(device, body, out, params = ['unsigned char', 'int*']) {
  const module = registerModule({ images: [ptx(body)] });
  try {
    await device.launch(module.kernel('put', { params }), { grid: 1, block: 1 }, 7, out);
  } finally {
    module.unregister();
  }
}

describe.runIf(standInRunsPtx)('in npm run test:vendor,', () => {
  describeOnStandIn('real PTX', (device) => {
    test('runs when it is written by hand', async () => {
      const out = new Int32Array(1);
      await put(device, STORE, out);
      expect(out[0]).toBe(7);
    });

    test("runs from the real NVRTC's cubin, inline PTX included", async () => {
      const module = registerModule(`
        __global__ void reverse(unsigned* x) { asm("brev.b32 %0, %0;" : "+r"(*x)); }`);
      const x = Uint32Array.of(6);
      await device.launch(module.kernel('reverse'), { grid: 1, block: 1 }, x);
      expect(x[0]).toBe(0x6000_0000);
      module.unregister();
    });

    test("runs in a driver's graph", async () => {
      const module = registerModule({ images: [ptx(STORE)] });
      const kernel = module.kernel('put', { params: ['unsigned char', 'int*'] });
      const out = device.allocate(Int32Array, 3);
      const graph = await device.capture((commands) => {
        commands.fill(out, 1);
        commands.launch(kernel, { grid: 1, block: 1 }, 7, out);
        commands.copy(out.subarray(2), out.subarray(0, 1));
      });
      const before = calls();
      await device.replay(graph);
      expect(callsSince(before)).toMatchObject({ cuGraphLaunch: 1, 'run:kernel': 1 });
      expect([...(await out.read())]).toEqual([7, 1, 7]);
      graph.close();
      device.free(out);
      module.unregister();
    });

    test('is refused with its line when it is damaged', async () => {
      const launch = () => put(device, 'st.global.u32 [%nowhere], %r;', null);
      await expectError(launch, 'ERR_INVALID_IMAGE', /CUDA_ERROR_INVALID_PTX.*line 10/is);
    });

    test("may not be given the other GPU's memory", async () => {
      const other = getDevice('cuda:1');
      const array = other.allocate(Int32Array, 1);
      const params = ['unsigned char', 'unsigned long long'];
      await expectError(() => put(device, STORE, array.address, params), 'ERR_DRIVER');
      expect(violations()).toEqual([expect.stringContaining('wrong context')]);
      other.free(array);
    });
  });
});
