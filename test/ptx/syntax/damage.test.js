import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { OffloadError } from '../../../dist/base/errors.js';
import { compilerOptions } from '../../../dist/ptx/options.js';
import { translate } from '../../../dist/ptx/translate.js';
import { corruptions, withoutComments } from './damage.js';
import { HEADER } from './support.js';

const PRELUDE = fileURLToPath(new URL('../../../prelude/ptx', import.meta.url));
const [COMPILER, ...COMPILER_WORDS] = (process.env.CXX ?? 'g++').split(' ');

/** Gives the translation or the error, once it has checked that either is one that users may get. */
function attempt(ptx, names, onlyInterpreted = false) {
  const kernels = names.map((name) => ({ name, symbol: name }));
  let translation;
  try {
    translation = translate({ ptx, label: 'sample', kernels, vectorBytes: 16, onlyInterpreted });
  } catch (error) {
    if (!(error instanceof OffloadError)) throw error;
    expect(error.code).toBe('ERR_INVALID_IMAGE');
    const line = Number(/^sample is damaged at line (\d+)/.exec(error.message)?.[1]);
    expect(line).toBeGreaterThan(0);
    expect(line).toBeLessThanOrEqual(ptx.split('\n').length);
    return { outcome: 'invalid', message: error.message, line };
  }
  const refusals = translation.kernels.map(({ refusal }) => refusal);
  refusals.forEach((refusal, at) => {
    if (refusal === undefined) return;
    // Damage may also remove a kernel, or give it more memory than a GPU allows.
    expect(['ERR_UNSUPPORTED', 'ERR_SYMBOL_NOT_FOUND', 'ERR_COMPILE']).toContain(refusal.code);
    expect(refusal.message).toMatch(new RegExp(`[Kk]ernel ${names[at]}\\b`));
  });
  const refusal = refusals.find(Boolean);
  return { outcome: refusal ? 'refused' : 'translated', text: translation.text, ...refusal };
}

function expectToCompile(text) {
  const options = [...compilerOptions(COMPILER.includes('clang')), '-w', `-I${PRELUDE}`];
  const command = [...COMPILER_WORDS, ...options, '-fsyntax-only', '-xc++', '-'];
  const { status, stderr } = spawnSync(COMPILER, command, { input: text, encoding: 'utf8' });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
}

describe.each([
  ['blocks.ptx', ['sum', 'pick']],
  ['calls.ptx', ['call']],
])('%s', (file, names) => {
  const ptx = withoutComments(readFileSync(new URL(`fixtures/${file}`, import.meta.url), 'utf8'));

  it('is translated when it is whole', () => {
    expect(attempt(ptx, names).outcome).toBe('translated');
  });

  it('is never translated when it is cut short of its last instruction', () => {
    const ends = fc.noBias(fc.nat(ptx.lastIndexOf('ret;') + 'ret;'.length));
    const property = fc.property(ends, (end) => {
      expect(attempt(ptx.slice(0, end), names).outcome).not.toBe('translated');
    });
    fc.assert(property, { seed: 17, numRuns: 300 });
  });

  it('is invalid, refused or sound C++ when it is corrupted', () => {
    const outcomes = new Set();
    const [whole, compiled] = [[false, true].map((only) => attempt(ptx, names, only).text), []];
    const property = fc.property(corruptions(ptx), fc.boolean(), (damaged, onlyInterpreted) => {
      const { outcome, text } = attempt(damaged, names, onlyInterpreted);
      outcomes.add(outcome);
      // The compiler takes as long as a hundred translations, so it sees only the first few.
      if (outcome !== 'translated' || whole.includes(text) || compiled.length === 5) return;
      compiled.push(text);
      expectToCompile(text);
    });
    fc.assert(property, { seed: 17, numRuns: 400 });
    expect(outcomes).toEqual(new Set(['invalid', 'refused', 'translated']));
    expect(compiled).toHaveLength(5);
  });
});

describe('an instruction that parses, but that a GPU would refuse', () => {
  const attemptBody = (body) =>
    attempt(
      `${HEADER} .func f(.param .b64 wide) { ret; }
      .entry k(.param .u64 out) { .reg .u32 u; .reg .f32 x; .reg .b64 d; .param .b32 p; .reg .pred q;
        ${body}
      END: }`,
      ['k'],
    );

  it.each([
    ['mov.u32 u, x;', 'cannot use x, which is .f32, as .u32'],
    ['add.f32 x, x, u;', 'cannot use u, which is .u32, as .f32'],
    ['add.u32 u, u, d;', 'cannot use d, of 64 bits, as .u32'],
    ['add.u32 u, u;', 'too few operands'],
    ['ret u;', 'too many operands'],
    ['ld.u64 d, [out];', 'names out, which is .param'],
    ['st.param.b32 [p+4], u;', 'reaches outside p'],
    ['st.param.b32 [p+-1], u;', 'reaches outside p'],
    ['call f, (p);', 'does not fit the parameters of f'],
    ['ld.param.u32 u, [100];', 'names no parameter'],
    ['call f;', 'does not fit the parameters of f'],
  ])('%s is invalid', (body, problem) => {
    const message = expect.stringContaining(problem);
    expect(attemptBody(body)).toMatchObject({ outcome: 'invalid', line: 3, message });
  });

  it.each([
    ['frobnicate.u32 u;', 'frobnicate.u32'],
    ['add.sideways.u32 u, u, 1;', 'add.sideways.u32'],
    ['ret.u32;', 'ret.u32'],
    ['@q exit.u32;', 'exit.u32'],
    ['bra.u64 END;', 'bra.u64'],
  ])('%s is refused by name', (body, spelling) => {
    const message = expect.stringContaining(`Kernel k uses the instruction ${spelling}`);
    expect(attemptBody(body)).toMatchObject({ code: 'ERR_UNSUPPORTED', message });
  });

  it('is not guessed at, if the manual and the assembler differ', () => {
    const { message } = attemptBody('mov.f64 d, 0f3F800000;');
    expect(message).toContain('Kernel k uses a 0f constant in mov.f64');
  });
});
