// The systems that a release has an addon for, and how each is compiled.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { run, TO_STDERR } from './project.js';
import { whenChanged } from './stamps.js';
import { ADDON_INPUTS, buildLayoutHeaders } from './targets.js';
import { oldLinux, zig } from './toolchains.js';

const require = createRequire(import.meta.url);

/** node-gyp-build finds an addon by this name. */
export const prebuildPath = (platform, arch, libc) =>
  `prebuilds/${platform}-${arch}/${['gpu_offload', libc, 'node'].filter(Boolean).join('.')}`;

function port(platform, arch, libc, target, toolchain = zig) {
  const name = [platform, arch, libc].filter(Boolean).join('-');
  const prebuild = prebuildPath(platform, arch, libc);
  return [name, { name, platform, arch, libc, target, toolchain, prebuild }];
}

/** The versions are the oldest that Node itself runs on. */
export const PORTS = Object.fromEntries([
  // The benchmarks run on this one, and zig's build of it measures up to 5% slower.
  port('linux', 'x64', 'glibc', undefined, oldLinux),
  port('linux', 'arm64', 'glibc', 'aarch64-linux-gnu.2.28'),
  port('linux', 'x64', 'musl', 'x86_64-linux-musl'),
  port('linux', 'arm64', 'musl', 'aarch64-linux-musl'),
  port('darwin', 'arm64', undefined, 'aarch64-macos.11.0'),
  port('darwin', 'x64', undefined, 'x86_64-macos.11.0'),
  port('win32', 'x64', undefined, 'x86_64-windows-gnu'),
]);

const nodeApiNames = () => Object.values(require('node-api-headers').symbols.v8).flat();

/**
 * An import library would name node.exe, and so fail in Electron, Bun or a renamed copy. These find
 * each function in whichever program loads the addon.
 */
function nodeApiThunks() {
  return `#include <windows.h>
#define THUNK(name) \\
  extern "C" { \\
  __attribute__((used)) FARPROC found_##name = GetProcAddress(GetModuleHandleW(nullptr), #name); \\
  } \\
  asm(".text\\n.globl " #name "\\n" #name ": jmp *found_" #name "(%rip)");
${nodeApiNames()
  .map((name) => `THUNK(${name})`)
  .join('\n')}
`;
}

/** zig links in its own copies of these. A versioned reference gets glibc's, tuned to the processor. */
export const GLIBC_ROUTINES = ['memcpy', 'memmove', 'memset', 'memcmp'];

function bindToGlibc(folder) {
  const header = join(folder, 'glibc-routines.h');
  // 2.17 is the first version for arm64.
  const bind = (name) => `asm(".symver ${name}, ${name}@GLIBC_2.17");\n`;
  writeFileSync(header, GLIBC_ROUTINES.map(bind).join(''));
  return ['-include', header];
}

function linuxLinkOptions(folder) {
  // The addon hides its own C++ library from the one that Node uses.
  const exports = join(folder, 'exports.map');
  writeFileSync(exports, '{ global: napi_*; node_api_*; local: *; };\n');
  return ['-Wl,-z,nodelete', `-Wl,--version-script=${exports}`];
}

/** The options that zig needs for each system. `folder` may be given more sources. */
const SYSTEM_OPTIONS = {
  linux: (folder, { libc }) => [
    // The checker's loops need the register that zig would keep for a frame pointer.
    '-fomit-frame-pointer',
    ...(libc === 'glibc' ? bindToGlibc(folder) : []),
    ...linuxLinkOptions(folder),
  ],
  darwin: () => [],
  win32(folder) {
    const thunks = join(folder, 'node-api.cc');
    writeFileSync(thunks, nodeApiThunks());
    return ['-DNAPI_EXTERN=', thunks, '-lapi-ms-win-core-synch-l1-2-0'];
  },
};

/** Node's functions are found only when the addon loads. */
const LEAVE_UNDEFINED = { linux: [], darwin: ['-Wl,-undefined,dynamic_lookup'], win32: [] };

const CXX_OPTIONS = ['-std=gnu++17', '-O2', '-s', '-Wall', '-Wextra'];

export function runZig({ target }, args) {
  const options = ['c++', '-target', target, ...CXX_OPTIONS];
  const cache = resolve('build-dev/zig-cache');
  const env = { ...process.env, ZIG_GLOBAL_CACHE_DIR: cache, ZIG_LOCAL_CACHE_DIR: cache };
  run(zig.program, [...options, '-Wno-nullability-completeness', ...args], { env, ...TO_STDERR });
}

const addonOptions = (output) => [
  ...['-shared', '-fvisibility=hidden', '-Inative', '-o', output],
  ...['-isystem', require('node-addon-api').include_dir],
  ...['-isystem', require('node-api-headers').include_dir],
  ...['-DNAPI_VERSION=8', '-DNAPI_CPP_EXCEPTIONS', '-DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS'],
];

function link(each, output, sources) {
  const own = SYSTEM_OPTIONS[each.platform](dirname(output), each);
  runZig(each, [...addonOptions(output), ...sources, ...own]);
}

/**
 * Links a shared library that Node can load as an addon. Such a link lets any symbol be missing. So
 * a strict one goes first, which has only the system's C library and empty copies of Node's functions.
 */
export function compileWithZig(each, output, sources) {
  mkdirSync(dirname(output), { recursive: true });
  if (each.platform !== 'win32') {
    const [copies, trial] = ['node-api.cc', 'trial'].map((name) => join(dirname(output), name));
    writeFileSync(
      copies,
      nodeApiNames()
        .map((name) => `extern "C" void ${name}() {}\n`)
        .join(''),
    );
    link(each, trial, [...sources, copies, ...(each.platform === 'linux' ? ['-Wl,-z,defs'] : [])]);
  }
  link(each, output, [...sources, ...LEAVE_UNDEFINED[each.platform]]);
}

/** conda's g++ writes its own folder into all that it links, as a place to look for libraries. */
function withoutRunPath(compiler, folder) {
  const own = execFileSync(compiler, ['-print-file-name=specs'], { encoding: 'utf8' }).trim();
  const specs = join(folder, 'specs');
  writeFileSync(specs, readFileSync(own, 'utf8').replaceAll(/%\{!static:-rpath [^}]*\}/g, ''));
  return `-specs=${specs}`;
}

function compileWithGcc({ toolchain: { compiler } }, output, sources) {
  const folder = dirname(output);
  const options = [
    ...[...CXX_OPTIONS, '-fPIC', '-pthread', ...addonOptions(output), ...sources, '-ldl'],
    ...['-static-libstdc++', '-Wl,--gc-sections', ...linuxLinkOptions(folder)],
    withoutRunPath(compiler, folder),
  ];
  run(compiler, options, TO_STDERR);
}

/** Needs the port's toolchain. Returns the addon's path. */
export function buildPort(each) {
  const folder = join('build-dev/ports', each.name);
  const output = join(folder, 'gpu_offload.node');
  buildLayoutHeaders();
  const inputs = [...ADDON_INPUTS, 'scripts/ports.js'];
  const setting = each.toolchain.packages;
  whenChanged(`the addon for ${each.name}`, { inputs, output, setting }, () => {
    const listing = ['scripts/native-sources.js', join(folder, 'units'), each.platform];
    const units = execFileSync(process.execPath, listing, { encoding: 'utf8' }).trim().split('\n');
    (each.toolchain === zig ? compileWithZig : compileWithGcc)(each, output, units);
  });
  return output;
}
