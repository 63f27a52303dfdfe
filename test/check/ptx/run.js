// Runs the launches of a job in a process of their own, since OFFLOAD_CHECK is read at the start.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect } from 'vitest';
import { runChild } from '../../support/child.js';

export const INPUT = Array.from({ length: 1024 }, (_, index) => (index * 7919) % 1009);

async function launchAll({ getDevice, registerModule, load, data }) {
  const { subscribe } = await load('node:diagnostics_channel');
  const fs = await load('node:fs');
  const { ptx, options, launches, input } = JSON.parse(fs.readFileSync(data, 'utf8'));
  const module = registerModule(ptx ? { images: [Buffer.from(ptx)] } : options);
  const outcomes = {};
  let findings;
  subscribe('gpu-offload:check', ({ kind, array, threads }) =>
    findings.push({ kind, array, threads }),
  );
  for (const { name, shape } of launches) {
    findings = [];
    const out = Uint32Array.from(input);
    const kernel = module.kernel(name, ptx ? { params: ['unsigned*'] } : {});
    const error = await getDevice('cpu')
      .launch(kernel, { grid: 1, block: 64, ...shape }, out)
      .then(
        () => undefined,
        ({ message }) => message,
      );
    outcomes[name] = { findings, error, out: [...out] };
  }
  fs.writeFileSync(data, JSON.stringify(outcomes));
}

/**
 * A job has `ptx` or a module's `options`, and `launches`, each with a name and perhaps a shape. Every
 * kernel takes one array of 1,024 words. Gives the findings, the error and that array, by name.
 */
export async function runJob(job, env) {
  const folder = mkdtempSync(`${tmpdir()}/offload-job-`);
  const data = `${folder}/job.json`;
  try {
    writeFileSync(data, JSON.stringify({ ...job, input: INPUT }));
    const { code, stderr } = await runChild(launchAll, {
      data,
      env: { OFFLOAD_CPU_ENGINE: 'ptx', ...env },
    });
    expect(code, stderr).toBe(0);
    return JSON.parse(readFileSync(data, 'utf8'));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export const MODES = [
  ['vector code', { OFFLOAD_CHECK: '1' }],
  ['the interpreter', { OFFLOAD_CHECK: '1', OFFLOAD_PTX_INTERPRETED: '1' }],
];

/** Each kind and place that the findings name, as 'race at k.cu:3'. */
export const placesIn = (findings) =>
  [
    ...new Set(
      findings.flatMap(({ kind, threads }) => threads.map(({ place }) => `${kind} at ${place}`)),
    ),
  ].sort();
