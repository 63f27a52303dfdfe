// Turns forms into PTX kernels, runs those, and holds their results against the references.
import { registerModule } from 'gpu-offload';
import { bitsOf, valueOf } from './forms.js';
import { rowsFor } from './inputs.js';

/** More might put a kernel past the compile budget, and so leave vector code untested. */
const MOST_FORMS = 24;

/** Forms whose sources are alike share a kernel, which loads those once. */
export function kernelsFor(forms) {
  const groups = new Map();
  for (const form of forms) {
    const key = form.sources.map((type) => type.replace(/^[su](\d+)$/, 'b$1')).join();
    groups.set(key, [...(groups.get(key) ?? []), form]);
  }
  return [...groups]
    .flatMap(([key, group]) =>
      Array.from({ length: Math.ceil(group.length / MOST_FORMS) }, (_, at) => ({
        sources: key.split(','),
        forms: group.slice(at * MOST_FORMS, (at + 1) * MOST_FORMS),
      })),
    )
    .map((kernel, at) => ({ name: `kernel${at}`, ...kernel }));
}

// Each source and each result has a column of 8 * rows bytes. A narrow value takes 4 for each row.
const sizeOf = (type) => (bitsOf(type) === 64 ? 8 : 4);
const declare = (name, type) => `.reg .${type === 'pred' ? type : `b${bitsOf(type)}`} ${name};`;

/** A narrow value is cut from a word whose other bits are garbage. */
function load(name, type, offset) {
  const bits = bitsOf(type);
  if (bits >= 32) return `ld.global.b${bits} ${name}, [in${sizeOf(type)}+${offset}];`;
  const narrow = bits === 1 ? `setp.ne.u32 ${name}, word, 0;` : `cvt.u${bits}.u32 ${name}, word;`;
  return `ld.global.b32 word, [in4+${offset}]; ${narrow}`;
}

function store(name, type, offset) {
  const bits = bitsOf(type);
  if (bits >= 32) return `st.global.b${bits} [out${sizeOf(type)}+${offset}], ${name};`;
  const widen = bits === 1 ? `selp.u32 word, 1, 0, ${name};` : `cvt.u32.u${bits} word, ${name};`;
  return `${widen} st.global.b32 [out4+${offset}], word;`;
}

/** Where it can, a lone instruction writes over one of its sources. */
function inPlace({ code, sources, results: [result] }) {
  const at = sources.findIndex((type) => bitsOf(type) === bitsOf(result));
  if (at < 0 || code.includes(';') || bitsOf(result) === 8) return code;
  const type = result === 'pred' ? result : `b${bitsOf(result)}`;
  const [spelling, operands] = code.split(/ (.*)/);
  return `mov.${type} r0, s${at}; ${spelling} ${operands.replace(new RegExp(`\\bs${at}\\b`), 'r0')}`;
}

/** With uniform operands a row is a block's, and otherwise it is a thread's. */
function kernelText({ name, sources, forms }, { rows, isUniform }) {
  let column = 0;
  const blocks = forms.map((form) => {
    const declarations = form.results.map((type, at) => declare(`r${at}`, type));
    const stores = form.results.map((type, at) => store(`r${at}`, type, 8 * rows * column++));
    return `{ ${declarations.join(' ')} ${inPlace(form)}; ${stores.join(' ')} }`;
  });
  return `.visible .entry ${name}(.param .u64 sources, .param .u64 results) {
  .reg .b32 row, word;
  .reg .b64 in, out, in4, in8, out4, out8;
  ld.param.u64 in, [sources]; cvta.to.global.u64 in, in;
  ld.param.u64 out, [results]; cvta.to.global.u64 out, out;
  mov.u32 row, %ctaid.x;
  ${isUniform ? '' : 'mov.u32 word, %tid.x; mad.lo.u32 row, row, 64, word;'}
  mad.wide.u32 in4, row, 4, in; mad.wide.u32 out4, row, 4, out;
  mad.wide.u32 in8, row, 8, in; mad.wide.u32 out8, row, 8, out;
  ${sources.map((type, at) => `${declare(`s${at}`, type)} ${load(`s${at}`, type, 8 * rows * at)}`).join('\n  ')}
  ${blocks.join('\n  ')}
  ret;
}`;
}

export const moduleText = (kernels, sm, shape) =>
  `.version 8.2\n.target sm_${sm}\n.address_size 64\n` +
  kernels.map((kernel) => `${kernelText(kernel, shape)}\n`).join('');

function columnsOf(words, rows) {
  const narrow = new Uint32Array(words.buffer, words.byteOffset, 2 * words.length);
  return {
    get: (column, row, type) =>
      sizeOf(type) === 8 ? words[column * rows + row] : BigInt(narrow[2 * column * rows + row]),
    set(column, row, type, bits) {
      const garbage = bitsOf(type) === 1 ? 0n : BigInt(row * 0x9e37) << BigInt(bitsOf(type));
      if (sizeOf(type) === 8) words[column * rows + row] = bits;
      else narrow[2 * column * rows + row] = Number(BigInt.asUintN(32, bits | garbage));
    },
  };
}

/** The operands of a kernel, as rows and as the array that it reads, and an array for its results. */
export function dataFor({ sources, forms }, { rows, seed }) {
  const values = rowsFor(sources, rows, seed);
  const input = new BigUint64Array(sources.length * rows);
  const columns = columnsOf(input, rows);
  values.forEach((row, at) =>
    row.forEach((bits, column) => columns.set(column, at, sources[column], bits)),
  );
  const output = new BigUint64Array(forms.flatMap(({ results }) => results).length * rows);
  return { values, input, output };
}

/** Gives each kernel's results. */
export async function run(device, kernels, data, sm, shape) {
  const module = registerModule(moduleText(kernels, sm, shape));
  const block = shape.isUniform ? 1 : 64;
  const outputs = [];
  for (const [at, { name }] of kernels.entries()) {
    const kernel = module.kernel(name, { params: ['const u64*', 'u64*'] });
    const output = data[at].output.slice();
    await device.launch(kernel, { grid: shape.rows / block, block }, data[at].input, output);
    outputs.push(output);
  }
  return outputs;
}

/** Describes the first wrong result of each form, in any of these runs of one kernel. */
export function mistakesIn({ forms }, { values }, outputs) {
  const runs = Object.entries(outputs).map(([name, words]) => [
    name,
    columnsOf(words, values.length),
  ]);
  const hex = (bits) => `0x${bits.toString(16)}`;
  let column = 0;
  return forms.flatMap(({ code, sources, results, expect }) => {
    const first = column;
    column += results.length;
    for (const [row, bits] of values.entries()) {
      const wanted = [expect(...bits.map((each, at) => valueOf(each, sources[at])))].flat();
      for (const [at, type] of results.entries()) {
        const isTest = typeof wanted[at] === 'function';
        const exact = isTest ? undefined : BigInt.asUintN(bitsOf(type), wanted[at]);
        let right = exact;
        for (const [name, columns] of runs) {
          const actual = columns.get(first + at, row, type);
          if (actual === right || (isTest && wanted[at](actual))) right = actual;
          else {
            const instead = isTest ? '' : `, not ${hex(exact)}`;
            return `${code} of ${bits.map(hex).join(', ')} (${name}): r${at} is ${hex(actual)}${instead}`;
          }
        }
      }
    }
    return [];
  });
}
