// Runs the C++ compiler, to turn a translation into a shared object.
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../../base/package-root.js';
import type { Steps } from '../../../base/task.js';
import { CompilerFailure, shortageIn } from '../../compiler-failure.js';
import { scratchPath } from '../../programs.js';
import { LINK_OPTIONS, openSharedObject, runForMachine } from '../shared-object.js';
import type { Backend } from './backend.js';
import type { Translated } from './protocol.js';

const OPTIONS = [
  ...['-w', '-fdiagnostics-color=never', '-fPIC', '-pipe'],
  `-I${join(PACKAGE_ROOT, 'prelude/ptx')}`,
];
const MOST_LINES = 20;

export function* build(backend: Backend, translated: Translated, label: string): Steps<Uint8Array> {
  const folder = scratchPath();
  const options = [
    ...OPTIONS,
    ...translated.options,
    ...backend.options,
    ...[join(folder, 'module.cc'), '-o', join(folder, 'module.so')],
    ...LINK_OPTIONS,
  ];
  const inputs = [{ name: 'module.cc', bytes: Buffer.from(translated.text) }];
  const files = { folder, inputs, output: 'module.so' };
  const { output, log, signal } = yield* runForMachine(backend.toolchain, options, files);
  if (output.length > 0) {
    openSharedObject(output, label, backend.target, backend.toolchain);
    return output;
  }
  // The user wrote none of this C++, so no error in it is the source's.
  const lines = log.replaceAll(`${folder}/`, '').split('\n').filter(Boolean).slice(0, MOST_LINES);
  if (signal !== 0) lines.push(`The compiler was killed by signal ${String(signal)}.`);
  const advice = shortageIn(log) ?? 'Check CXX and flags.cpu, or else report this.';
  throw new CompilerFailure(
    `The CPU device's compiler failed on the translation of ${label}:\n${lines.join('\n')}\n${advice}`,
  );
}
