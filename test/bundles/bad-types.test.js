import { expect, test } from 'vitest';
import { readBundle, writeBundle } from '../../dist/images/bundle.js';

/** struct Node { int values[2]; const Node* next; float2 at; Either either; } */
const soundManifest = () => ({
  variables: [],
  kernels: [
    {
      name: 'k',
      symbol: 'k',
      parameters: [{ type: 'Node', kind: 'bytes', size: 32, alignment: 8, dataType: 0 }],
    },
  ],
  types: [
    {
      kind: 'struct',
      name: 'Node',
      size: 32,
      alignment: 8,
      aliases: ['Link'],
      fields: [
        { name: 'values', type: 2, offset: 0 },
        { name: 'next', type: 3, offset: 8 },
        { name: 'at', type: 4, offset: 16 },
        { name: 'either', type: 5, offset: 24 },
      ],
    },
    { kind: 'scalar', name: 'int', size: 4, alignment: 4, scalar: 'int32' },
    { kind: 'array', name: 'int[2]', size: 8, alignment: 4, element: 1, length: 2 },
    { kind: 'pointer', name: 'const Node*', size: 8, alignment: 8, target: 0, readOnly: true },
    { kind: 'vector', name: 'float2', size: 8, alignment: 8, scalar: 'float32', lanes: 2 },
    { kind: 'opaque', name: 'Either', size: 4, alignment: 4, reason: 'is a union' },
  ],
});

function reread(manifest) {
  const entry = { kind: 'cuda', architecture: 'sm_80', manifest, bytes: Buffer.from('code') };
  return readBundle(writeBundle([entry]), 'k.bundle')[0].manifest;
}

test('a sound list of types is read back as it was written', () => {
  expect(reread(soundManifest())).toEqual(soundManifest());
});

test.for([
  ['types', {}, /not a list/],
  ['types.1', null, /type 1 has an impossible layout/],
  ['types.1.kind', 'complex', /type 1/],
  ['types.1.name', 7, /type 1/],
  ['types.1.scalar', 'float64', /type 1/],
  ['types.1.scalar', 'constructor', /type 1/],
  ['types.1.alignment', 3, /type 1/],
  ['types.1.alignment', 0, /type 1/],
  ['types.0.size', 27, /type 0/],
  ['types.0.size', '32', /type 0/],
  ['types.0.aliases', 'Link', /type 0/],
  ['types.0.fields', {}, /type 0/],
  ['types.0.fields.0', null, /type 0/],
  ['types.0.fields.0.type', 6, /type 0/],
  ['types.0.fields.0.type', -1, /type 0/],
  ['types.0.fields.0.type', 'length', /type 0/],
  ['types.0.fields.0.offset', -8, /type 0/],
  ['types.0.fields.0.offset', 0.5, /type 0/],
  ['types.0.fields.1.offset', 4, /type 0/],
  ['types.0.fields.3.offset', 29, /type 0/],
  ['types.0.fields.1.name', 'values', /type 0/],
  ['types.0.fields', [{ name: 'self', type: 0, offset: 0 }], /holds itself/],
  ['types.2.length', 3, /type 2/],
  ['types.2.element', 9, /type 2/],
  ['types.2', { ...soundManifest().types[2], element: 2, length: 1 }, /holds itself/],
  ['types.3.target', 6, /type 3/],
  ['types.3.target', 3, /holds itself/],
  ['types.3.size', 4, /type 3/],
  ['types.3.readOnly', undefined, /type 3/],
  ['types.4.lanes', 3, /type 4/],
  ['types.5.reason', undefined, /type 5/],
  ['kernels.0.parameters.0.dataType', 6, /a parameter of kernel k does not match/],
  ['kernels.0.parameters.0.size', 8, /a parameter of kernel k does not match/],
  ['kernels.0.parameters.0.kind', 'pointer', /a parameter of kernel k does not match/],
  ['types', undefined, /a parameter of kernel k does not match/],
])('a bundle with %s set to %j is called damaged', ([path, value, message]) => {
  const manifest = soundManifest();
  const steps = path.split('.');
  steps.slice(0, -1).reduce((part, step) => part[step], manifest)[steps.at(-1)] = value;
  expect(() => reread(manifest)).toThrow(
    expect.objectContaining({ code: 'ERR_INVALID_IMAGE', message: expect.stringMatching(message) }),
  );
});
