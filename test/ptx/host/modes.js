// Hand-written PTX on the CPU device, as vector code and on the interpreter.
import { afterAll, beforeAll, describe, vi } from 'vitest';
import { getDevice, registerModule } from 'gpu-offload';

export const HEADER = `
  .version 8.0
  .target sm_80
  .address_size 64
  .extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 arguments);
  .extern .func (.param .b64 block) malloc(.param .b64 bytes);
  .extern .func free(.param .b64 block);`;

export const MODES = [
  ['vector code', { OFFLOAD_PTX_INTERPRETED: undefined }],
  ['the interpreter', { OFFLOAD_PTX_INTERPRETED: '1' }],
];

/** Declares a string. */
export function text(name, value) {
  const bytes = [...Buffer.from(value), 0];
  return `.global .align 1 .b8 ${name}[${bytes.length}] = {${bytes.join(', ')}};`;
}

/** Calls a function with [bits, operand] for each argument, and perhaps for its result. */
export function call(name, args, result) {
  const passed = args.map(
    ([bits, value], at) => `.param .b${bits} a${at}; st.param.b${bits} [a${at}], ${value};`,
  );
  const list = `${name}, (${args.map((_, at) => `a${at}`).join(', ')});`;
  if (result === undefined) return `{ ${passed.join(' ')} call ${list} }`;
  const [bits, target] = result;
  return `{ ${passed.join(' ')} .param .b${bits} r; call (r), ${list} ld.param.b${bits} ${target}, [r]; }`;
}

/** Every kernel has the parameters `params`. `body` gets `run(kernel, shape, ...arguments)`. */
export function describeEachMode(ptx, params, body) {
  describe.each(MODES)('on %s', (_, env) => {
    const device = getDevice('cpu');
    let module;
    beforeAll(async () => {
      for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
      module = registerModule({ images: [Buffer.from(ptx)] });
      await device.load(module);
    });
    afterAll(() => {
      module.unregister();
      vi.unstubAllEnvs();
    });
    body((name, shape, ...args) => device.launch(module.kernel(name, { params }), shape, ...args));
  });
}
