// Calls of functions that are made for the purpose, and of those in HELPERS.
import { diverged, note } from './control.js';

export const PARAMETERS = 'const u32* in, u8* out, int a, u32 b, u64 c';
export const RESULT = 'h + u * 3 + x * 5 + v * 7 + p';

export const HELPERS = `
typedef unsigned char u8;
typedef signed char s8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef long long s64;
extern __shared__ int4 dynamicCells[];
__device__ inline u32 fold(int value) { return value; }
__device__ inline u32 fold(u32 value) { return value; }
__device__ inline u32 fold(u64 value) { return value + (value >> 32) * 3; }
__device__ inline u32 fold(uchar4 value) { return value.x + value.y * 3 + value.z * 5 + value.w * 7; }
__device__ inline u32 fold(int2 value) { return value.x + value.y * 3u; }
__device__ inline u32 fold(int4 value) { return value.x + value.y * 3u + value.z * 5u + value.w * 7u; }
__device__ __noinline__ u32 shuffleInCall(u32 mask, u32 value, int by) {
  return __shfl_xor_sync(mask, value, by);
}
struct Step {
  u32 by;
  __device__ Step(u32 by) : by(by) {}
  __device__ virtual u32 apply(u32 value) { return value + by; }
};
struct Scale : Step {
  __device__ Scale(u32 by) : Step(by) {}
  __device__ u32 apply(u32 value) override { return value & 1 ? value * by++ : threadIdx.x; }
};
__device__ __noinline__ u32 applyStep(Step* step, u32 value) { return step->apply(value); }
`;

/** Writes a function that takes the caller's variables. Returns its call, given `depth`. */
function define(w, scope, attribute, writeBody) {
  const name = w.name(`k${w.seed}_f`);
  const hasMask = scope.members !== undefined && !scope.members.startsWith('0x');
  // A thread that left this function early would keep the others waiting within it.
  const isAlone = !(w.hasBarriers && scope.hasBlock) && !(w.hasWarpFunctions && scope.members);
  const inner = {
    ...scope,
    members: hasMask ? 'members' : scope.members,
    uniforms: [],
    counters: [],
    jumps: [],
    leave: isAlone ? (value) => `return h + ${value};` : undefined,
  };
  const call = (depth, members = '0') =>
    `${name}(in, out, a, b, c, u, p, x, v, ${members}, ${depth})`;
  const body = writeBody(inner, call);
  w.declarations.push(`__device__ ${attribute} u32 ${name}(${PARAMETERS},
    u32 u, int p, u32 x, u32 v, u32 members, int depth) {
    ${w.places} u32 h = 0; u64 w = c;\n${body}\nreturn ${RESULT} + fold(w); }`);
  return (depth) => call(depth, hasMask ? scope.members : '0');
}

export const calls = {
  'a call': {
    weight: 3,
    nests: true,
    write(w, scope) {
      const attribute = w.pick(['__noinline__', '__noinline__', 'inline']);
      const inner = w.oneIn(3) ? diverged(scope) : scope;
      const call = define(w, inner, attribute, (within) => w.together(within));
      return `{ u32 got = ${call('0')}; ${note('got')} }`;
    },
  },
  'a recursive call': {
    weight: 0.5,
    nests: true,
    write(w, scope) {
      const call = define(
        w,
        { ...diverged(scope), inLoop: true },
        '__noinline__',
        (inner, again) => {
          return `${w.statement(inner)} if (depth > 0) v ^= ${again('depth - 1')}; ${w.statement(inner)}`;
        },
      );
      return note(call(w.trips(scope)));
    },
  },
  'a virtual call': {
    weight: 0.5,
    write: (w, scope) => `{ Step step(u); Scale scale(x);
      ${note(`applyStep(${w.condition(scope)} ? &step : &scale, ${w.value(scope, 0)})`)} u = scale.by; }`,
  },
};
