// What a GPU leaves undefined is a fault on the CPU device, and what the device lacks is refused.
import { describe, expect, onTestFinished, test } from 'vitest';
import { getDevice, registerModule } from 'gpu-offload';
import { expectError } from '../../support/expectations.js';

const device = getDevice('cpu');

/** %p is true only in thread 37. %odd is 1 there, and 0 elsewhere. */
const kernelOf = (body, index) => `
  .visible .entry k${index}(.param .u64 data) {
    .reg .b32 %odd, %at, %r<8>;
    .reg .b64 %data, %d<2>;
    .reg .pred %p, %q;
    .shared .align 16 .b8 window[1024];
    ld.param.u64 %data, [data];
    mov.u32 %at, window;
    mov.u32 %r0, %tid.x;
    setp.eq.u32 %p, %r0, 37;
    selp.u32 %odd, 1, 0, %p;
    ${body};
    ret;
  }`;

const moduleOf = (bodies) =>
  registerModule(`.version 8.7\n.target sm_90\n.address_size 64\n${bodies.map(kernelOf).join('')}`);

const launch = (module, index) =>
  device.launch(
    module.kernel(`k${index}`, { params: ['void*'] }),
    { grid: 1, block: 64 },
    new Uint8Array(4096),
  );

describe('a fault names its thread and its cause', () => {
  const ODD_GLOBAL = 'mad.wide.u32 %data, %odd, 2, %data;';
  const ODD_SHARED = 'mad.lo.u32 %at, %odd, 2, %at;';
  const barrier = (count, form) =>
    `@%p mbarrier.init.shared.b64 [%at], ${count}; @%p mbarrier.${form}`;
  const BULK = 'cp.async.bulk.global.shared::cta.bulk_group';
  const FAULTS = [
    [37, 'a misaligned address', `${ODD_GLOBAL} red.global.add.u32 [%data], 1`],
    [37, 'a misaligned address', `${ODD_SHARED} red.shared.add.u32 [%at], 1`],
    [37, 'the invalid address', '@%p mov.u64 %data, 8; red.global.add.u32 [%data], 1'],
    [37, 'a misaligned address', `${ODD_GLOBAL} cp.async.ca.shared.global [%at], [%data], 4, %odd`],
    [
      37,
      'larger than the copy',
      'add.u32 %r1, %odd, 4; cp.async.ca.shared.global [%at], [%data], 4, %r1',
    ],
    [37, 'invalid shared address', '@%p mov.u32 %at, -4096; red.shared.add.u32 [%at], 1'],
    [37, '16 does not divide', `${BULK} [%data], [%at], %odd`],
    [37, 'outside shared memory', '@%p mbarrier.init.b64 [%data], 1'],
    [37, 'more often than the phase expects', barrier(2, 'arrive.shared.b64 _, [%at], 3')],
    [37, 'out of its range', barrier(2, 'expect_tx.shared.b64 [%at], 0x100000')],
    [
      37,
      'a misaligned address',
      `${ODD_SHARED} ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [%at]`,
    ],
    [32, 'without all 32 threads', '@%p exit; movmatrix.sync.aligned.m8n8.trans.b16 %r1, %r0'],
    [
      32,
      'different matrices',
      `${ODD_GLOBAL} wmma.store.d.sync.aligned.row.m8n8k32.s32 [%data], {%r0, %r0}`,
    ],
  ];
  const module = moduleOf(FAULTS.map(([, , body]) => body));

  test.each(FAULTS.map(([thread, cause], index) => [cause, thread, index]))(
    '%s',
    async (cause, thread, index) => {
      const { message } = await expectError(() => launch(module, index), 'ERR_KERNEL_FAULT');
      expect(message).toContain(`thread (${thread}, 0, 0)`);
      expect(message).toContain(cause);
    },
  );
});

describe('an instruction that the device lacks fails only its own kernel', () => {
  const FOUR = '{%r0, %r1, %r2, %r3}';
  const BULK = 'cp.async.bulk.shared::cluster';
  const COUNTED = 'mbarrier::complete_tx::bytes';
  const LACKING = [
    `mma.sp.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32 ${[FOUR, FOUR, FOUR, FOUR]}, %r4, 0`,
    `mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e3m2.e4m3.f32 ${[FOUR, FOUR]}, {%r0, %r1}, ${FOUR}`,
    'ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%r0, %r1}, [%at]',
    'wgmma.fence.sync.aligned',
    `cp.async.bulk.tensor.1d.shared::cluster.global.${COUNTED} [%at], [%data, {%r0}], [%at]`,
    `${BULK}.global.${COUNTED}.multicast::cluster [%at], [%data], 16, [%at], 3`,
    `${BULK}.shared::cta.${COUNTED} [%at], [%at], 16, [%at]`,
    'cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%data], [%at], 16',
    `red.async.relaxed.cluster.shared::cluster.${COUNTED}.add.u32 [%at], 1, [%at]`,
    'fence.proxy.tensormap::generic.acquire.gpu [%data], 128',
    'redux.sync.min.NaN.f32 %r1, %r0, -1',
  ];
  const module = moduleOf(['membar.gl', ...LACKING]);

  test.each(LACKING.map((line, index) => [line.split(' ')[0], index + 1]))(
    '%s',
    async (name, index) => {
      const { message } = await expectError(() => launch(module, index), 'ERR_UNSUPPORTED');
      expect(message).toContain(name);
      await launch(module, 0);
    },
  );
});

test.each([
  ['cp.async.ca.shared.global [%at], [%data], 12', /only 4, 8 or 16 bytes/],
  ['ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r0}, [%at]', /a vector of 2, but has one of 1/],
  ['wmma.load.a.sync.aligned.row.m32n8k16.f16 {%r0}, [%data]', /a vector of 8, but has one of 1/],
  ['atom.global.exch.b128 %d0, [%data], %d1', /a register of 128 bits/],
  ['atom.global.cas.b32 %r0, [%data], 1', /too few operands/],
  ['match.all.sync.b32 {%r0, %q, %q}, %r0, -1', /too many results/],
])('%s is damaged PTX', async (body, problem) => {
  const module = moduleOf([body]);
  onTestFinished(() => module.unregister());
  await expectError(() => launch(module, 0), 'ERR_INVALID_IMAGE', problem);
});
