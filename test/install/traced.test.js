// Vercel and Next.js deploy only the files that @vercel/nft finds a program to need.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { emptyProject, projectWithTarball, SQUARES } from './project.js';
import { requireTool } from './tools.js';

/** A project that has only what the program was traced to. */
async function deployed({ folder }, program) {
  const { nodeFileTrace } = requireTool('@vercel/nft');
  const { fileList } = await nodeFileTrace([join(folder, program)], { base: folder });
  const target = emptyProject();
  for (const file of fileList) cpSync(join(folder, file), join(target.folder, file));
  return target;
}

test.each(['import.mjs', 'require.cjs'])('traced from %s, it compiles source', async (program) => {
  const { run, attempt, installed } = await deployed(await projectWithTarball(), program);
  expect(await run(`node ${program}`)).toBe(SQUARES);

  // These are loaded late: the tools, and the reader of AMD's code objects.
  const logged = await attempt(`node ${program}`, { NODE_DEBUG: 'gpu-offload' });
  expect(logged).toMatchObject({ stdout: SQUARES, stderr: expect.stringMatching(/square/) });
  expect(createRequire(`${installed}/`)('@msgpack/msgpack').decode([7])).toBe(7);
});

test('traced, it translates PTX', async () => {
  const project = await projectWithTarball();
  const { run, folder } = await deployed(project, 'ptx.mjs');
  cpSync(join(project.folder, 'square.ptx'), join(folder, 'square.ptx'));
  expect(await run('node ptx.mjs')).toBe(SQUARES);
});

test('traced, the algorithms find their kernels and the header', async () => {
  const project = await projectWithTarball();
  const { run } = await deployed(project, 'algorithms.mjs');
  for (const version of ['cpu', 'gpu']) {
    expect(await run('node algorithms.mjs', { OFFLOAD_ALGORITHMS: version })).toBe(SQUARES);
  }
});

test('traced, it keeps the profiler, and an addon that was compiled in place', async () => {
  const project = await projectWithTarball();
  const addon = `prebuilds/linux-${process.arch}/gpu_offload.glibc.node`;
  await project.run(`cd '${project.installed}' && mkdir -p build/Release &&
    mv ${addon} build/Release/gpu_offload.node && rm -r prebuilds`);
  const program = `import { formatReport, startProfile } from 'gpu-offload/profile';
    const profile = startProfile();
    ${readFileSync(join(project.folder, 'import.mjs'), 'utf8')}
    console.log(formatReport(profile.stop()));`;
  writeFileSync(join(project.folder, 'profiled.mjs'), program);
  const { run } = await deployed(project, 'profiled.mjs');
  expect(await run('node profiled.mjs')).toMatch(/^0,1,4,9\n[^]*square/);
});
