// What the tests of struct layouts share, whichever compiler they try.
import { expect } from 'vitest';
import { runBlocking } from '../../../dist/base/task.js';
import { parseModuleOptions } from '../../../dist/compiler/source/module-spec.js';
import { leavesOf, randomStruct } from '../../support/random-structs.js';

/** Gives a function that compiles what registerModule takes, with no cache and no device. */
export const using =
  (compiler) =>
  (options, instances = []) =>
    runBlocking(compiler.compile(parseModuleOptions(options).source, instances));

function describeType(type, types) {
  const { kind, size, alignment, aliases, fields, scalar, lanes, reason, target } = type;
  const details = {
    scalar: () => scalar,
    vector: () => `${lanes} of ${scalar}`,
    array: () => `${type.length} of ${types[type.element].name}`,
    pointer: () => `${type.readOnly ? 'reads' : 'writes'} ${types[target]?.name ?? 'anything'}`,
    opaque: () => reason,
    struct: () =>
      `{ ${fields.map((each) => `${each.offset}: ${types[each.type].name} ${each.name}; `).join('')}}`,
  };
  return `${size}/${alignment} ${details[kind]()}${aliases ? ` or ${aliases.join(', ')}` : ''}`;
}

/** Describes each kernel and type in a line, by name. Their order depends on the compiler. */
export function outline({ kernels, types = [] }) {
  const typesOf = ({ parameters }) =>
    parameters.map(({ dataType }) => types[dataType]?.name ?? '-');
  return Object.fromEntries([
    ...kernels.map((kernel) => [`${kernel.name}()`, typesOf(kernel).join('; ')]),
    ...types.map((type) => [type.name, describeType(type, types)]),
  ]);
}

/**
 * A module with a kernel for each seed. It takes that seed's struct, and reports the struct's size
 * and alignment, and then the offset and size of each leaf.
 */
export function randomModule(seeds) {
  const structs = seeds.map((seed) => randomStruct(seed, { pointers: true }));
  const kernels = structs.map(({ source, name, type }, at) => {
    const numbers = leavesOf(type).flatMap(({ path }) => [
      `(const char*)&s->${path} - (const char*)s`,
      `sizeof s->${path}`,
    ]);
    const stores = ['sizeof *s', `alignof(${name})`, ...numbers].map((each) => `*out++ = ${each};`);
    return `${source}__global__ void report${at}(const ${name}* s, int* out) { ${stores.join(' ')} }`;
  });
  return { source: kernels.join('\n'), structs };
}

function leavesIn(type, types, path, offset) {
  if (type.kind === 'struct') {
    return type.fields.flatMap(({ name, type: index, offset: own }) =>
      leavesIn(types[index], types, `${path && `${path}.`}${name}`, offset + own),
    );
  }
  if (type.kind !== 'array') return [{ path, offset, type }];
  const element = types[type.element];
  return Array.from({ length: type.length }, (_, at) =>
    leavesIn(element, types, `${path}[${at}]`, offset + at * element.size),
  ).flat();
}

/** Checks the fields of a `randomModule`'s struct, and gives what its kernel should report. */
export function expectedReport({ kernels, types }, structs, at) {
  const [{ dataType }] = kernels.find(({ name }) => name === `report${at}`).parameters;
  const root = types[types[dataType].target];
  const leaves = leavesIn(root, types, '', 0);
  const essence = ({ path, type }) => [path, type.kind, type.scalar, type.lanes, type.readOnly];
  expect(leaves.map(essence)).toEqual(leavesOf(structs[at].type).map(essence));
  return [root.size, root.alignment, ...leaves.flatMap(({ offset, type }) => [offset, type.size])];
}
