// Installs what is missing and builds what has changed: build.js [target...]
import { fail } from './project.js';
import * as targets from './targets.js';

const builders = {
  addon: targets.buildAddon,
  library: targets.buildLibrary,
  'stand-ins': targets.buildStandIns,
  'amd-stand-ins': targets.buildAmdStandIns,
  developer: targets.buildDeveloperAddon,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : ['addon', 'library'];
const unknown = names.find((name) => !Object.hasOwn(builders, name));
if (unknown)
  fail(`No target is called ${unknown}. There are: ${Object.keys(builders).join(', ')}.`);

targets.installDependencies();
for (const name of names) builders[name]();
