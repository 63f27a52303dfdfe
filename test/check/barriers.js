// The kernel suite's barriers, and a source in which any one of them can be deleted at run time.
import { readdirSync, readFileSync } from 'node:fs';

const FOLDER = new URL('../kernel-suite/', import.meta.url);
const HEADER = 'common.cuh';

// `__syncthreads_count` and its kin are left alone, as the suite calls them for their values.
const BARRIER = /(?:__syncthreads|__syncwarp|\w+\.sync|cg::sync)\([^()]*\);/g;
/** A function or a struct, on one line or up to a closing brace in the first column. */
const DEFINITION = /^(?:struct|__global__|__device__) (?!.*;$)(?:.*\}$|[^]*?^\})/gm;

const nameOf = (definition) => /(\w+)(?<!__launch_bounds__)(?:\(| \{)/.exec(definition)[1];

/** Each has a `name`, such as "matmul 2", and the `kernels` that can reach it. */
export const barriers = [];
/** The barriers that each definition so far can reach. */
const reachedFrom = new Map();

function withSwitches(definition) {
  const name = nameOf(definition);
  const first = barriers.length;
  const switched = definition.replace(BARRIER, (call) => {
    barriers.push({ name: `${name} ${barriers.length - first + 1}`, kernels: [] });
    return `if (deletedBarrier != ${barriers.length}) ${call}`;
  });
  const called = definition.match(/\w+/g).flatMap((word) => reachedFrom.get(word) ?? []);
  const reached = [...new Set([...called, ...barriers.slice(first)])];
  if (!definition.startsWith('__global__')) {
    reachedFrom.set(name, reached);
    return switched;
  }
  for (const { kernels } of reached) kernels.push(name);
  // The other kernels would only slow the compile, so nothing calls them.
  return reached.length > 0 ? switched : switched.replace('__global__', 'static __device__');
}

function rewrite(file) {
  const text = readFileSync(new URL(file, FOLDER), 'utf8');
  const first = barriers.length;
  const switched = text.replace(DEFINITION, withSwitches);
  if (barriers.length - first !== (text.match(BARRIER) ?? []).length) {
    throw new Error(`${file} has a barrier in a kind of definition that this file does not know.`);
  }
  const body = switched.replace(`#include "${HEADER}"`, '').replace('#pragma once', '');
  return `#line 1 "${file}"\n${body}`;
}

const files = readdirSync(FOLDER).filter((file) => file.endsWith('.cu'));

/** `deletedBarrier` counts from 1. */
export const source = ['__constant__ int deletedBarrier;']
  .concat([HEADER, ...files].map(rewrite))
  .join('\n');
