// The tests that run on Windows, macOS and Alpine. The rest need Linux with glibc: for the driver
// stand-ins, its signals and limits, its shell, or the checker of the cxx engine.

/** Each name is a folder of test/, or a file without its ending. */
export const testFiles = (names) =>
  names.split(/\s+/).map((name) => `test/${name.replace(/\/$/, '/**/*')}.test.js`);

/** How a device behaves, and what the library does in each system's own way. */
export const OF_BEHAVIOUR = testFiles(`arrays/ device/ graphs/ kernel-suite/ launch/ mapping/
  memory/out-of-memory memory/pool modules/ tools/ threads/death threads/dropped-work threads/exit
  threads/ending-a-mapping threads/locks threads/ownership threads/pinning threads/shared-arrays
  threads/terminate bundles/format-1 bundles/bad-bundles compiler/cache compiler/saved-files
  compiler/cpu/after-a-fault compiler/cpu/faults compiler/cpu/language systems/`);

/** These are slow, or do the same on every system. */
export const OTHERS = testFiles(`algorithms/calls base/ diagnostics/ images/ shared/ package/exports
  package/realms memory/scalars memory/side-table threads/model examples/heat compiler/lexer
  compiler/name-conflicts compiler/signature compiler/layouts/ compiler/cpu/differential
  compiler/cpu/guards compiler/cpu/limits compiler/cpu/lockstep compiler/cpu/many-modules
  compiler/cpu/meaning compiler/cpu/neighbours compiler/cpu/paths compiler/cpu/ptx/variables`);
