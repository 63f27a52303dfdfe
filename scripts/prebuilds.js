// Fills prebuilds/, where an installed package finds its addon.
import { execFileSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { isInstalled } from './conda.js';
import { HOST_LIBC } from './libc.js';
import { ADDON, compileAddonIn } from './node-gyp.js';
import { pathsHeld, portabilityProblems } from './portability.js';
import { buildPort, PORTS, prebuildPath } from './ports.js';
import { fail, requirePrograms } from './project.js';
import { remake, whenChanged } from './stamps.js';
import { ADDON_INPUTS, buildAddon, buildLayoutHeaders } from './targets.js';
import { RELEASE_COMPILERS } from './toolchains.js';

const PREBUILDS = { inputs: ADDON_INPUTS, output: 'prebuilds', stamp: 'prebuilds/.inputs' };

export const HOST_PREBUILD = prebuildPath(process.platform, process.arch, HOST_LIBC);

const ADVICE = 'For a release, run "npm run toolchains" first.';

const buildFolders = () => ['build', 'native'].map((name) => `${process.cwd()}/${name}`);

function compileForRelease(port) {
  const addon = buildPort(port);
  const check = port.libc === 'glibc' ? portabilityProblems : pathsHeld;
  const problems = check(addon, buildFolders()).join(', and ');
  if (problems) fail(`The addon for ${port.name} is not portable: it ${problems}.`);
  return addon;
}

/** The addon carries its own C++ library if it can, and hides it from the one that Node uses. */
function linkOptions(compiler) {
  const query = `${compiler} -print-file-name=libstdc++.a`;
  const hasArchive = isAbsolute(execFileSync('sh', ['-c', query], { encoding: 'utf8' }));
  const own = ['-static-libstdc++', '-Wl,--exclude-libs,ALL', '-Wl,-Bsymbolic'];
  return ['-s', '-Wl,--gc-sections', ...(hasArchive ? own : [])];
}

/** Returns the path of an addon for this kind of machine: the release's, if its compiler is here. */
export function compilePortably() {
  const port = Object.values(PORTS).find(({ prebuild }) => prebuild === HOST_PREBUILD);
  if (port && isInstalled(port.toolchain)) return compileForRelease(port);
  if (HOST_LIBC !== 'glibc') {
    buildAddon();
    console.error(`The addon is for this kind of machine alone. ${ADVICE}`);
    return ADDON;
  }
  requirePrograms('Packing', 'readelf');
  const compiler = process.env.CXX || 'g++';
  const addon = compileAddonIn('build-dev/prebuild', { ldflags: linkOptions(compiler) });
  const problems = portabilityProblems(addon, buildFolders()).join(', and ');
  console.error(
    `linux-${process.arch}: built with the system's ${compiler}` +
      `${problems && `, so it ${problems}`}. ${ADVICE}`,
  );
  return addon;
}

/** For `npm pack`: every addon if the release's compilers are here, and else only this machine's. */
export function buildPrebuilds() {
  buildLayoutHeaders();
  remake('the prebuilt addons', PREBUILDS, () => {
    rmSync('prebuilds', { recursive: true, force: true });
    if (!RELEASE_COMPILERS.every(isInstalled)) {
      console.error(`The tarball will have only this machine's addon. ${ADVICE}`);
      return cpSync(compilePortably(), HOST_PREBUILD);
    }
    for (const port of Object.values(PORTS)) cpSync(compileForRelease(port), port.prebuild);
  });
}

/**
 * For `prepare`, the one script that npm runs before it packs a git URL. It also runs after
 * `prepack`, whose work it leaves alone.
 */
export function buildLocalPrebuild() {
  // Elsewhere the installation succeeds, so that the import can say what is wrong.
  if (!Object.values(PORTS).some(({ platform }) => platform === process.platform)) return;
  buildLayoutHeaders();
  whenChanged('the addon for this machine', PREBUILDS, () => {
    buildAddon();
    rmSync('prebuilds', { recursive: true, force: true });
    cpSync(ADDON, HOST_PREBUILD);
  });
}
