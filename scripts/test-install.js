// Packs the package and installs it as users do: test-install.js [release] [file...]
// With `release` it packs with the release's compilers, and also tries glibc 2.28, arm64 and Next.js.
import { cpSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { install } from './conda.js';
import { installArmRoot } from './debian.js';
import { run } from './project.js';
import { whenChanged } from './stamps.js';
import { actionlint, nodeRelease, RELEASE_COMPILERS } from './toolchains.js';

function installTools() {
  const [source, cwd] = ['test/install/tools', 'build-dev/install-tools'];
  whenChanged("the users' tools", { inputs: [source], output: join(cwd, 'node_modules') }, () => {
    cpSync(source, cwd, { recursive: true });
    const options = ['--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund'];
    run('npm', ['ci', `--prefix=${resolve(cwd)}`, '--no-update-notifier', ...options]);
  });
}

function pack() {
  const folder = resolve('build-dev/tarball');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  run('npm', ['pack', '--ignore-scripts=false', '--loglevel=warn', `--pack-destination=${folder}`]);
  return join(folder, readdirSync(folder)[0]);
}

const files = process.argv.slice(2);
const isRelease = files[0] === 'release';
if (isRelease) {
  files.shift();
  [...RELEASE_COMPILERS, nodeRelease(20), actionlint].forEach(install);
  installArmRoot();
}
installTools();
const env = { ...process.env, OFFLOAD_TEST_TARBALL: pack() };
const skipped = isRelease ? [] : ['--exclude=test/install/release/**'];
run('vitest', ['run', '--config=test/install/vitest.config.js', ...skipped, ...files], { env });
