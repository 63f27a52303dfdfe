// The release's addons, each on a system other than the one that built it. Needs an x64 host.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GLIBC_ROUTINES, PORTS } from '../../../scripts/ports.js';
import { expect, test } from 'vitest';
import { ARM_ROOT, nodeRelease, oldLinux } from '../../../scripts/toolchains.js';
import { scratchFolder } from '../../support/scratch.js';
import { projectWithTarball, TARBALL } from '../project.js';

const BUILD = 'node_modules/.bin/gpu-offload build machine.cu --target cpu';
const NO_COMPILER = { CXX: '/nowhere/g++' };

test('the tarball has an addon for each system', () => {
  const listing = execFileSync('tar', ['-tf', TARBALL], { encoding: 'utf8' });
  const addons = listing.match(/(?<=^package\/)prebuilds\/.*/gm);
  expect(addons.sort()).toEqual(
    Object.values(PORTS)
      .map(({ prebuild }) => prebuild)
      .sort(),
  );
  expect(addons).toHaveLength(7);
});

test.each(['x64', 'arm64'])("the addon for glibc on %s copies with glibc's routines", (arch) => {
  const { prebuild } = PORTS[`linux-${arch}-glibc`];
  const addon = execFileSync('tar', ['-xOf', TARBALL, `package/${prebuild}`], { maxBuffer: 1e8 });
  const file = join(scratchFolder(), 'addon');
  writeFileSync(file, addon);
  const symbols = execFileSync('readelf', ['--dyn-syms', '--wide', file], { encoding: 'utf8' });
  for (const name of GLIBC_ROUTINES) expect(symbols).toContain(`UND ${name}@GLIBC_`);
});

test('x64 works on glibc 2.28, from source and from a bundle built on a newer one', async () => {
  const { run } = await projectWithTarball();
  const { sysroot, compiler } = oldLinux;
  const loader = `'${sysroot}/lib64/ld-linux-x86-64.so.2' --library-path '${sysroot}/lib64'`;
  const node = `${loader} '${join(nodeRelease(20).folder, 'bin/node')}'`;
  const passed = 'Passed on x86_64 with glibc 2.28.\n';
  expect(await run(`${node} machine.mjs machine.cu`, { CXX: compiler })).toBe(passed);
  await run(BUILD);
  expect(await run(`${node} machine.mjs machine.bundle`, NO_COMPILER)).toBe(passed);
});

test('arm64 works under qemu, from source and from a bundle', async () => {
  const { run } = await projectWithTarball();
  const node = `qemu-aarch64 -L '${ARM_ROOT}' '${ARM_ROOT}/usr/bin/node'`;
  const cross = { CXX: 'aarch64-linux-gnu-g++' };
  const passed = /^Passed on aarch64 /;
  expect(await run(`${node} machine.mjs machine.cu`, cross)).toMatch(passed);
  await run(`${node} ${BUILD}`, cross);
  expect(await run(`${node} machine.mjs machine.bundle`, NO_COMPILER)).toMatch(passed);
});

// macOS has the same switch between fibers, and so does musl.
test('arm64 keeps every register across a barrier, and recovers from each fault', async () => {
  const { run } = await projectWithTarball();
  const node = `qemu-aarch64 -L '${ARM_ROOT}' '${ARM_ROOT}/usr/bin/node'`;
  expect(await run(`${node} fibers.mjs`, { CXX: 'aarch64-linux-gnu-g++' })).toBe('Passed.\n');
});
