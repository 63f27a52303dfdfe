// Runs the C++ compiler for the second time, to turn the translated text into a shared object.
import { join } from 'node:path';
import type { Steps } from '../../../base/task.js';
import type { Target } from '../../../images/image.js';
import type { Compiled, Source } from '../../compiler.js';
import { withLayouts } from '../../layouts/survey.js';
import { scratchPath } from '../../programs.js';
import {
  LINK_OPTIONS,
  machineOptions,
  markForDebugger,
  openSharedObject,
  runForMachine,
} from '../shared-object.js';
import type { Toolchain } from '../toolchain.js';
import { buildChecked, type Stage } from './checked-build.js';
import { compileError } from './diagnostics.js';
import { checkedOptions, lockstepOptions } from './hook-options.js';
import { DWARF_OPTIONS, LINE_OPTIONS, withLineTable } from './line-table.js';
import { hideListing, nameListing } from './listing-names.js';
import { describeKernels } from './manifest.js';
import type { MissingNames } from './missing-names.js';
import { PRELUDE_FOLDER } from './prelude.js';
import { COMMON_OPTIONS, type Preprocessed } from './preprocess.js';
import { surveyOptions, surveyorFor } from './surveyor.js';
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
): Steps<Omit<Compiled, 'dependencies'> | undefined> {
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
  const stage = (before: readonly string[], after: readonly string[]): Stage =>
    function* (input, output, more) {
      const paths = [join(folder, input.name), '-o', join(folder, output)];
      const command = [...before, ...paths, ...flags, ...after, ...more];
      const files = { folder, inputs: [input], output };
      return hideListing(yield* runForMachine(toolchain, command, files), source);
    };
  const input = { name: 'module.cc', bytes: Buffer.from(nameListing(translation.text, source)) };
  const result = yield* isChecked
    ? buildChecked(input, isClang, {
        compile: stage(options, [
          ...checkedOptions(isClang, translation),
          ...(source.debug ? DEBUG_OPTIONS : [...LINE_OPTIONS, '-g1']),
        ]),
        link: stage(['-w', ...machineOptions(target)], [...DWARF_OPTIONS, '-g0', ...LINK_OPTIONS]),
      })
    : stage(options, source.debug ? DEBUG_OPTIONS : [])(input, 'module.so', LINK_OPTIONS);
  if (result.output.length === 0) {
    if (missing.learnFrom(result.log)) return undefined;
    throw compileError(source, result, folder);
  }

  const elf = openSharedObject(result.output, source.fileName, target, toolchain);
  const { kernels, structs } = yield* describeKernels(elf, translation.kernels);
  const bytes =
    isChecked || source.debug
      ? withLineTable(result.output, elf.sections, { text: translation.text, folder })
      : result.output;
  const { variables, hasUnlistedVariables } = translation;
  const manifest = { kernels, variables, ...(hasUnlistedVariables && { hasUnlistedVariables }) };
  const checks = isChecked ? checkedOptions(isClang, translation) : [];
  const surveyor = surveyorFor(translation, stage(options, [...checks, ...surveyOptions(isClang)]));
  return {
    bytes: source.debug ? markForDebugger(bytes) : bytes,
    ...(yield* withLayouts(manifest, structs, surveyor)),
  };
}
