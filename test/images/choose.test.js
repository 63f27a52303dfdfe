import { describe, expect, test } from 'vitest';
import { parseModuleOptions } from '../../dist/compiler/source/module-spec.js';
import { chooseImage, findImage } from '../../dist/images/choose.js';
import { findKernel } from '../../dist/images/symbols.js';
import { gpu, invalidImage, sample } from './samples.js';

const IMAGES = ['sm_80.ptx', 'mixed.fatbin', 'sm_80.cubin', 'sm_86.cubin', 'sm_90a.cubin'];
const choose = (bytes, architecture = 'sm_80') => chooseImage([bytes], gpu(architecture), 'sample');
const ptxFor = (target) => Buffer.from(`${sample('sm_80.ptx')}`.replace('sm_80', target));

function withMachine(machine) {
  const bytes = sample('sm_80.cubin');
  bytes.writeUInt16LE(machine, 18);
  return bytes;
}

test('images are told from source', () => {
  const isImage = (bytes) => parseModuleOptions({ images: [bytes] }).source === undefined;
  expect(IMAGES.filter((name) => !isImage(sample(name)))).toEqual([]);
  expect(isImage(sample('sample.cu'))).toBe(false);
  expect(isImage(Buffer.from('// .version 8.0\n__global__ void k() {}'))).toBe(false);
});

describe('the choice', () => {
  test.each([
    ['sm_80', IMAGES, 'sm_80.cubin'],
    ['sm_86', IMAGES, 'sm_86.cubin'],
    ['sm_89', IMAGES, 'sm_86.cubin'],
    ['sm_90', IMAGES, 'sm_90a.cubin'],
    ['sm_120', IMAGES, 'mixed.fatbin'],
    ['sm_80', ['sm_86.cubin', 'sm_80.ptx'], 'sm_80.ptx'],
    ['sm_103', ['sm_80.ptx', 'compressed.fatbin'], 'compressed.fatbin'],
    ['sm_120', ['sm_80.ptx', 'compressed.fatbin'], 'sm_80.ptx'],
  ])('for %s among %j is %s, in any order, ending in NUL', (architecture, names, best) => {
    for (const order of [names, names.toReversed()]) {
      const { bytes } = chooseImage(order.map(sample), gpu(architecture), 'sample');
      expect(Buffer.concat([sample(best), Buffer.of(0)]).equals(bytes)).toBe(true);
    }
  });

  test('among PTX is the newest that the device runs', () => {
    const images = ['sm_75', 'sm_86', 'sm_90a', 'sm_120'].map(ptxFor);
    const { bytes } = chooseImage(images, gpu('sm_100'), 'sample');
    expect(Buffer.from(bytes).toString()).toContain('.target sm_86');
  });

  test('reads the architecture of a CUDA 12 cubin', () => {
    const bytes = sample('sm_80.cubin');
    bytes[8] = 7;
    bytes.writeUInt32LE(0x004b054b, 48);
    expect(() => choose(bytes)).toThrow(invalidImage(/a cubin for sm_75\./));
  });
});

describe('the manifest', () => {
  test.each(IMAGES)('of %s has source names', (name) => {
    const { manifest } = choose(sample(name), /sm_\d+/.exec(name)?.[0] ?? 'sm_90');
    expect(manifest.kernels.toSorted((a, b) => a.name.localeCompare(b.name))).toEqual([
      { name: 'count', symbol: '_Z5countv' },
      { name: 'ns::scale<float, 3>', symbol: '_ZN2ns5scaleIfLi3EEEvPT_' },
      { name: 'plain', symbol: 'plain' },
    ]);
    expect(manifest.variables).toEqual([
      { name: 'bias', symbol: 'bias', ...(name.endsWith('.ptx') && { isConstant: true }) },
      { name: 'tally::launches', symbol: '_ZN5tally8launchesE' },
    ]);
  });

  test('of compressed code is empty', () => {
    const { manifest } = choose(sample('compressed.fatbin'), 'sm_100');
    expect(manifest).toEqual({ kernels: [], variables: [] });
  });

  test("leaves out comments and the compiler's own variables, and refuses an ambiguous name", () => {
    const { manifest } = choose(
      Buffer.from(`.version 8.0\n.target sm_80\n// .entry gone() {
        .global .align 1 .b8 $str[2] = {97};
        .global .attribute(.managed) .align 4 .b8 table[8] = {1, 2};
        .entry _Z1kPf() {} .entry _Z1kPd() {}
        .file 1 "a{b.cu"`),
    );
    expect(manifest.variables).toEqual([{ name: 'table', symbol: 'table' }]);
    expect(manifest.kernels.map(({ name }) => name)).toEqual(['k', '_Z1kPf', '_Z1kPd']);
    expect(manifest.kernels[0].refusal.message).toMatch(/overloaded.*_Z1kPf, _Z1kPd/);
    for (const symbol of ['_Z1kPf', '_Z1kPd']) {
      expect(findKernel([manifest], symbol).entry).toEqual({ name: symbol, symbol });
    }
  });
});

describe('a foreign image', () => {
  test.each([
    ['an older cubin', sample('sm_80.cubin'), 'sm_90', /cubin for sm_80\..*sm_90/],
    ['a newer cubin', sample('sm_86.cubin'), 'sm_80', /cubin for sm_86\..*sm_80/],
    ['a cubin for one architecture', sample('sm_90a.cubin'), 'sm_91', /sm_90a\..*sm_91/],
    ['newer PTX', sample('sm_80.ptx'), 'sm_75', /PTX for sm_80\..*sm_75/],
    ['a fatbin', sample('mixed.fatbin'), 'sm_75', /sm_80 and PTX for sm_90\..*sm_75/],
    ['host code', withMachine(62), 'sm_80', /host ELF/],
    ['AMD code', withMachine(224), 'sm_80', /AMD code object.*sm_80/],
    ['a bundle', Buffer.from('__CLANG_OFFLOAD_BUNDLE__\0'), 'sm_80', /offload bundle/],
  ])('is named with the device: %s', (_, bytes, architecture, message) => {
    expect(() => choose(bytes, architecture)).toThrow(invalidImage(message));
    expect(findImage([bytes], gpu(architecture), 'sample')).toBeUndefined();
  });

  test('is any cubin, to the CPU device', () => {
    const cpu = { kind: 'cpu', architecture: 'x86_64' };
    expect(() => chooseImage([sample('sm_80.cubin')], cpu, 'sample')).toThrow(
      invalidImage(/CPU device needs CUDA C\+\+ source/),
    );
  });
});
