// The folders of lib/, lowest first. Code imports from its own folder and from earlier ones.

/** They know no device, queue or table, and keep nothing for a thread. */
const STANDALONE = ['base', 'images', 'ptx', 'compiler'];

/** The library that every program imports. It loads `ptx` only on a thread that translates. */
const CORE = [
  'base',
  'native',
  'images',
  'ptx',
  'compiler',
  'shared',
  'commands',
  'tools',
  'memory',
  'transactions',
  'arrays',
  'mapping',
  'structs',
  'modules',
  'launch',
  'graphs',
  'device',
  'index',
];

/** These are loaded only when asked for. */
const ON_DEMAND = ['diagnostics', 'algorithms', 'profile', 'check', 'requested', 'cli'];

export const LAYERS = ['entry', ...CORE, ...ON_DEMAND];

/** The parts of the addon that the standalone layers may call: none of them touches a device. */
export const TOOLCHAIN_BINDINGS = [
  'native/compiler',
  'native/process',
  'native/processor',
  'native/layouts/amd-image',
  'native/layouts/kernel-record',
];

/** Each of these takes a path relative to lib/ or dist/. */
export const layerOf = (path) => path.split(/[/\\.]/)[0];
export const isStandalone = (path) => STANDALONE.includes(layerOf(path));
export const isImported = (path) => CORE.includes(layerOf(path)) && layerOf(path) !== 'ptx';
export const isInRuntime = (path) => isImported(path) && !isStandalone(path);
