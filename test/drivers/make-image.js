// Precompiled images for tests, from whichever NVRTC the environment selects.

const FATBIN_MAGIC = 0xba55ed50;

function fatbinOf(cubin, sm) {
  const size = Math.ceil(cubin.length / 8) * 8;
  const bytes = Buffer.alloc(16 + 64 + size);
  bytes.writeUInt32LE(FATBIN_MAGIC, 0);
  bytes.writeUInt16LE(1, 4); // version
  bytes.writeUInt16LE(16, 6);
  bytes.writeUInt32LE(64 + size, 8);
  const entry = bytes.subarray(16);
  entry.writeUInt16LE(2, 0); // a cubin
  entry.writeUInt16LE(0x101, 2); // version
  entry.writeUInt32LE(64, 4);
  entry.writeUInt32LE(size, 8);
  entry.writeUInt32LE(sm, 28);
  entry.writeUInt32LE(0x11, 40); // 64 bits, Linux
  entry.set(cubin, 64);
  return bytes;
}

export async function makeImage(
  text,
  { architecture = 'sm_80', form = 'cubin', instances = [] } = {},
) {
  // Scripts import this file before the package is built.
  const { compile } = await import('../cuda/compile.js');
  const sm = Number(architecture.slice('sm_'.length));
  const flags = form === 'ptx' ? { cuda: [`--gpu-architecture=compute_${sm}`] } : {};
  const { bytes } = await compile(text, { architecture, instances, flags });
  if (form === 'ptx') return Buffer.from(bytes.subarray(0, bytes.indexOf(0)));
  const cubin = Buffer.from(bytes.subarray(0, -1));
  return form === 'fatbin' ? fatbinOf(cubin, sm) : cubin;
}
