import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { COMMAND } from '../cli/command.js';
import { runNode } from '../support/child.js';
import { linkPackageInto, ROOT } from '../support/package.js';
import { scratchFolder } from '../support/scratch.js';

export const mainOf = (example) => join(ROOT, 'examples', example, 'main.js');

export const runOn = (device, args, { cwd, env } = {}) =>
  runNode(args, { cwd, env: { OFFLOAD_DEVICE: device.id, ...env } });

/** What goes before a program, and into its environment, to profile and check it. */
export const INSPECTED = { args: [COMMAND, 'profile'], env: { OFFLOAD_CHECK: '1' } };

/** The kernel's name proves that the profiler saw the work. */
export function expectNoFindings({ status, stderr }, kernel) {
  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(new RegExp(`By kernel[^]* ${kernel}\n[^]*No waste found`));
  expect(stderr).not.toMatch(/gpu-offload check|Warning/);
}

export const inspectOn = (device, args) =>
  runOn(device, [...INSPECTED.args, ...args], { env: INSPECTED.env });

/** A user's project that holds a copy of an example, with one piece of one file replaced. */
export function editedCopy(example, file, text, replacement) {
  const folder = scratchFolder();
  cpSync(join(ROOT, 'examples', example), folder, {
    recursive: true,
    filter: (path) => !path.endsWith('node_modules'),
  });
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  linkPackageInto(folder);
  for (const name of ['node_modules/piscina', 'node_modules/pngjs', 'node_modules/vitest']) {
    symlinkSync(join(ROOT, name), join(folder, name));
  }
  const source = readFileSync(join(folder, file), 'utf8');
  expect(source).toContain(text);
  writeFileSync(join(folder, file), source.replace(text, replacement));
  return folder;
}
