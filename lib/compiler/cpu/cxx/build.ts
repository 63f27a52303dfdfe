// Runs the C++ compiler for the second time, to turn the translated text into a shared object.
import { join } from 'node:path';
import type { Steps } from '../../../base/task.js';
import type { Image, Target } from '../../../images/image.js';
import type { ProcessResult } from '../../../native/process.js';
import type { Source } from '../../compiler.js';
import { scratchPath } from '../../programs.js';
import {
  LINK_OPTIONS,
  machineOptions,
  markForDebugger,
  openSharedObject,
  runForMachine,
} from '../shared-object.js';
import type { Toolchain } from '../toolchain.js';
import { compileError } from './diagnostics.js';
import { checkedOptions, lockstepOptions, WRAPPING_OPTIONS } from './hook-options.js';
import { DWARF_OPTIONS, LINE_OPTIONS, withLineTable } from './line-table.js';
import { hideListing, nameListing } from './listing-names.js';
import { describeKernels } from './manifest.js';
import type { MissingNames } from './missing-names.js';
import { PRELUDE_FOLDER } from './prelude.js';
import { COMMON_OPTIONS, type Preprocessed } from './preprocess.js';
import { layOutShared } from './shared-layout.js';
import type { Translation } from './translate.js';

const OPTIONS = [
  ...['-O3', '-fPIC', '-pipe', '-fvisibility=hidden', '-fno-exceptions', '-fno-rtti'],
  ...['-fno-asynchronous-unwind-tables', '-fno-threadsafe-statics', '-fno-stack-protector'],
  // A large frame must not step over the guard pages at the end of a stack.
  '-fstack-clash-protection',
  // A null pointer must fault where it is used.
  '-fno-delete-null-pointer-checks',
  // As on a GPU, math sets no errno, multiply-adds are fused, and pointer casts may pun types.
  ...['-fno-math-errno', '-ffp-contract=fast', '-fno-strict-aliasing'],
  // Without this, the optimiser sees our loop over threads and assumes that no thread overflows.
  '-fwrapv',
];

const GCC_OPTIONS = [
  ...['-fno-diagnostics-show-caret', '-fno-use-linker-plugin'],
  // A GNU unique symbol would keep the module from ever being unloaded.
  '-fno-gnu-unique',
  // A division by zero must not become a trap.
  '-fno-isolate-erroneous-paths-dereference',
  // An index past the end of an array must not let the optimiser cut our loop over threads short.
  '-fno-aggressive-loop-optimizations',
];
const CLANG_OPTIONS = [
  ...['-fno-caret-diagnostics', '-Wno-c++11-narrowing'],
  // The optimiser must not remove an endless loop.
  '-fno-finite-loops',
  // Converting a float that is out of an integer's range must give a value, not undefined
  // behaviour.
  '-fno-strict-float-cast-overflow',
  // Lanes often pass a shuffle a variable that only one of them has set. Without this, clang
  // concludes that every lane took the branch that sets it.
  '-ftrivial-auto-var-init=pattern',
];

const DEBUG_OPTIONS = [...LINE_OPTIONS, '-g2', '-O0', '-DOFFLOAD_DEBUG'];

// Infinities and NaNs still work with these, as they do with a GPU's fast math.
const FAST_MATH = [
  ...['-fassociative-math', '-freciprocal-math', '-fno-signed-zeros'],
  // -fassociative-math needs this, although g++ then turns a cast to int and back into truncf.
  '-fno-trapping-math',
];

/** The preprocessor has already applied the user's macros, and they must not reach the prelude. */
function withoutMacros(flags: readonly string[]): string[] {
  const takesNext = /^-(?:D|U|include|imacros)$/;
  return flags.filter((flag, at) => {
    return !/^-(?:D|U|include|imacros)/.test(flag) && !takesNext.test(flags[at - 1] ?? '');
  });
}

interface Input {
  readonly name: string;
  readonly bytes: Buffer;
}

/** The options that go before and after the files. */
interface Options {
  readonly before: readonly string[];
  readonly after: readonly string[];
}

/**
 * Returns undefined if the compile failed on toolkit names that `missing` did not know yet. The
 * caller can then translate again without their users.
 */
export function* build(
  toolchain: Toolchain,
  target: Target,
  source: Source,
  { pragmas }: Preprocessed,
  translation: Translation,
  missing: MissingNames,
): Steps<Image | undefined> {
  const folder = scratchPath();
  const isClang = pragmas.has('clang');
  const { isChecked, usesLockstep } = translation;
  const flags = withoutMacros(source.flags.cpu ?? []);
  const options = [
    ...COMMON_OPTIONS,
    ...OPTIONS,
    ...(isClang ? CLANG_OPTIONS : GCC_OPTIONS),
    // After one name is found missing, list every error, so that one more try finds all the rest.
    `${isClang ? '-ferror-limit' : '-fmax-errors'}=${missing.isEmpty ? '10' : '0'}`,
    ...(usesLockstep && !isChecked ? lockstepOptions(isClang) : []),
    ...machineOptions(target),
    // Without TLS descriptors, g++ may call the dynamic loader in an inner loop to find threadIdx.
    ...(target.architecture === 'x86_64' && !isClang ? ['-mtls-dialect=gnu2'] : []),
    ...(pragmas.has('portable_fibers') ? ['-DOFFLOAD_PORTABLE_FIBERS'] : []),
    ...(source.fastMath ? FAST_MATH : []),
    ...translation.headers.flatMap((header) => ['-include', join(PRELUDE_FOLDER, header)]),
  ];
  const run = function* (input: Input, output: string, all: Options): Steps<ProcessResult> {
    const paths = [join(folder, input.name), '-o', join(folder, output)];
    const files = { folder, inputs: [input], output };
    const command = [...all.before, ...paths, ...all.after];
    return hideListing(yield* runForMachine(toolchain, command, files), source);
  };
  const input = { name: 'module.cc', bytes: Buffer.from(nameListing(translation.text, source)) };
  let result: ProcessResult;
  if (isChecked) {
    const after = [
      ...flags,
      ...checkedOptions(isClang, translation),
      ...(source.debug ? DEBUG_OPTIONS : [...LINE_OPTIONS, '-g1']),
      '-S',
    ];
    result = yield* run(input, 'module.s', { before: options, after });
    if (result.output.length > 0) {
      const text = layOutShared(Buffer.from(result.output).toString('latin1'));
      result = yield* run({ name: 'module.s', bytes: Buffer.from(text, 'latin1') }, 'module.so', {
        before: ['-w', ...machineOptions(target)],
        after: [...flags, ...DWARF_OPTIONS, '-g0', ...WRAPPING_OPTIONS, ...LINK_OPTIONS],
      });
    }
  } else {
    result = yield* run(input, 'module.so', {
      before: options,
      after: [...flags, ...(source.debug ? DEBUG_OPTIONS : []), ...LINK_OPTIONS],
    });
  }
  if (result.output.length === 0) {
    if (missing.learnFrom(result.log)) return undefined;
    throw compileError(source, result, folder);
  }

  const elf = openSharedObject(result.output, source.fileName, target, toolchain);
  const kernels = yield* describeKernels(elf, translation.kernels);
  const bytes =
    isChecked || source.debug
      ? withLineTable(result.output, elf.sections, { text: translation.text, folder })
      : result.output;
  const manifest = { kernels, variables: translation.variables };
  return { bytes: source.debug ? markForDebugger(bytes) : bytes, manifest };
}
