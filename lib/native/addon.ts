import { createRequire } from 'node:module';
import { OffloadError, toOffloadError } from './errors.js';
import { PACKAGE_ROOT } from './package-root.js';

type NativeFunction = (...args: unknown[]) => unknown;

function load(): Record<string, NativeFunction> {
  try {
    const find = createRequire(import.meta.url)('node-gyp-build') as (root: string) => unknown;
    return find(PACKAGE_ROOT) as Record<string, NativeFunction>;
  } catch (cause) {
    throw new OffloadError(
      'ERR_DRIVER',
      `The native part of gpu-offload did not load: ${toOffloadError(cause).message.trim()}\n` +
        `Build it with "npm run build" in ${PACKAGE_ROOT}; that needs Python, make and g++.`,
      { cause },
    );
  }
}

function translating(call: NativeFunction): NativeFunction {
  return (...args) => {
    try {
      return call(...args);
    } catch (error) {
      throw toOffloadError(error);
    }
  };
}

/** The addon's functions, throwing OffloadError. Each file beside this one types a group of them. */
export const addon: unknown = Object.fromEntries(
  Object.entries(load()).map(([name, call]) => [name, translating(call)]),
);
