// Installs what is missing and builds what has changed: build.js [target...]
import { install } from './conda.js';
import { buildLocalPrebuild, buildPrebuilds } from './prebuilds.js';
import { fail } from './project.js';
import * as targets from './targets.js';
import { RELEASE_COMPILERS } from './toolchains.js';

const builders = {
  addon: targets.buildAddon,
  library: targets.buildLibrary,
  'stand-ins': targets.buildStandIns,
  'amd-stand-ins': targets.buildAmdStandIns,
  developer: targets.buildDeveloperAddon,
  toolchains: () => RELEASE_COMPILERS.forEach(install),
  prebuilds: buildPrebuilds,
  'local-prebuild': buildLocalPrebuild,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : ['addon', 'library'];
const unknown = names.find((name) => !Object.hasOwn(builders, name));
if (unknown)
  fail(`No target is called ${unknown}. There are: ${Object.keys(builders).join(', ')}.`);

targets.installDependencies();
for (const name of names) builders[name]();
