/**
 * Options for a module that is compiled to be run briefly. On the ptx engine they affect only the
 * translated C++, and so not which accesses are checked.
 */
export const QUICK_BUILD =
  process.env.OFFLOAD_CPU_ENGINE === 'ptx' ? { flags: { cpu: ['-O0'] } } : {};
