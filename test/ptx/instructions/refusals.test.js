// An arithmetic instruction that is not understood in full is refused, and never run as another.
import { getDevice, registerModule } from 'gpu-offload';
import { expect, test } from 'vitest';

const HEAD = '.version 8.8\n.target sm_90\n.address_size 64\n';

const kernel = (name, instruction) => `.visible .entry ${name}(.param .u64 out) {
  .reg .b16 h; .reg .b32 r; .reg .b64 w, address; .reg .pred p;
  ${instruction};
  ld.param.u64 address, [out]; st.global.b32 [address], r;
}
`;

const launch = async (module, name) =>
  getDevice('cpu').launch(
    module.kernel(name, { params: ['u32*'] }),
    { grid: 1, block: 1 },
    new Uint32Array(1),
  );

const UNSUPPORTED = [
  'add.rn.f32x2 w, w, w',
  'add.rn.f32.f16 r, h, r',
  'add.sat.u32 r, r, r',
  'add.ftz.f64 w, w, w',
  'add.rz.f16 h, h, h',
  'fma.f32 r, r, r, r',
  'fma.rn.oob.f16 h, h, h, h',
  'mul.s32 r, r, r',
  'mul.wide.u64 w, w, w',
  'min.f32 r, r, r, r',
  'min.abs.f32 r, r, r',
  'div.f32 r, r, r',
  'setp.ltu.s32 p, r, r',
  'setp.lo.s32 p, r, r',
  'cvt.s32.f32 r, r',
  'cvt.f32.f64 r, w',
  'cvt.rn.e4m3x2.f32 h, r, r',
  'cvt.rs.f16x2.f32 r, r, r, r',
  'cvt.rn.satfinite.e2m3x2.f32 h, r, r',
  'vadd.u32.u32.u32.sat r, r, r',
  'vadd.u32.u32.u32.min r, r, r, r',
  'vmad.u32.u32.u32 r, r, r, r',
];

test('an unknown form is refused by name', async () => {
  const module = registerModule(
    HEAD + UNSUPPORTED.map((each, at) => kernel(`k${at}`, each)).join(''),
  );
  for (const [at, instruction] of UNSUPPORTED.entries()) {
    await expect(launch(module, `k${at}`), instruction).rejects.toMatchObject({
      code: 'ERR_UNSUPPORTED',
      message: expect.stringContaining(instruction.split(' ')[0]),
    });
  }
});

test.for([
  ['add.s32 r, r', 'has too few operands'],
  ['neg.f32 r, r, r', 'has too many operands'],
  ['mul.wide.s32 r, r, r', 'cannot use r, of 32 bits, as .s64'],
  ['cvt.u32.u64 r, r', 'cannot use r, of 32 bits, as .u64'],
  ['lop3.b32 r, r, r, r, 256', 'needs a truth table from 0 to 255'],
  ['setp.lt.f16x2 p, r, r', 'needs a vector of 2'],
])('%s is invalid', async ([instruction, problem]) => {
  await expect(async () =>
    launch(registerModule(HEAD + kernel('k', instruction)), 'k'),
  ).rejects.toMatchObject({
    code: 'ERR_INVALID_IMAGE',
    message: expect.stringMatching(new RegExp(`line 6 .*${problem}`)),
  });
});
