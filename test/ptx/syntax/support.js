import { expect } from 'vitest';
import { InvalidPtx } from '../../../dist/ptx/errors.js';
import { parse } from '../../../dist/ptx/syntax/parser.js';

/** It takes no line of its own, so that a test's first line is line 1. */
export const HEADER = '.version 8.0 .target sm_80 .address_size 64 ';

const REGISTERS = '.reg .b32 %r<4>; .reg .b64 %rd<4>; .reg .pred %p<2>;';

export const parseModule = (text) => parse(HEADER + text);
export const inKernel = (body) => `.global .u32 table[4]; .entry k() { ${REGISTERS} ${body} }`;
export const parseBody = (body) => parseModule(inKernel(body)).functions[0].body;

/** The operands of one instruction, after any declarations. */
export const parseOperands = (operands, declarations = '') =>
  parseBody(`${declarations} op ${operands};`)[0].operands;

export function expectInvalid(text, problem, line = 1, header = HEADER) {
  let error;
  try {
    parse(header + text);
  } catch (caught) {
    error = caught;
  }
  expect(error).toBeInstanceOf(InvalidPtx);
  expect(error.message).toContain(problem);
  expect(error.line).toBe(line);
}
