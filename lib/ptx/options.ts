// The options that translated code must be compiled with.

const COMMON = [
  ...['-std=c++17', '-fvisibility=hidden', '-fno-exceptions', '-fno-rtti'],
  ...['-fno-asynchronous-unwind-tables', '-fno-threadsafe-statics', '-fno-stack-protector'],
  // PTX says which operations are fused, and its memory has no types.
  ...['-ffp-contract=off', '-fno-strict-aliasing', '-fno-math-errno'],
  // A null pointer must fault where it is used.
  '-fno-delete-null-pointer-checks',
];

const GCC = [
  '-O2',
  '-fno-use-linker-plugin',
  '-fno-isolate-erroneous-paths-dereference',
  '-Wno-psabi',
];
// The optimiser must not remove an endless loop.
const CLANG = ['-O2', '-fno-finite-loops'];

export function compilerOptions(isClang: boolean): string[] {
  return [...COMMON, ...(isClang ? CLANG : [...GCC, '-fno-finite-loops'])];
}
