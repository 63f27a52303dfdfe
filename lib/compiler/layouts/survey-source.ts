// Writes the C++ that follows a module's source in a survey. As the probe does, it has the compiler
// give its answers as the template arguments in mangled names.
import { type Plan, ROOTS } from './plan.js';

export const NAMESPACE = '__offload_survey';

/** A parameter, by its kernel's name as C++ takes it. */
export interface Root {
  readonly kernel: string;
  readonly index: number;
}

/** What `__facts` says of a slot, in order. The last five are about its leaf. */
export const FACTS = [
  'isFound',
  'offset',
  'size',
  'alignment',
  'layers',
  'isExpected',
  'number',
  'isEnum',
  'leafSize',
  'leafAlignment',
] as const;

// It uses only reserved names, and only C++11.
const TEMPLATES = `
using __offload_probe::_Int;
using __offload_probe::_Bare;
using __offload_probe::_Type;
struct _Absent;
template <class, class> struct _Same { enum : _Int { __is = 0 }; };
template <class _Tp> struct _Same<_Tp, _Tp> { enum : _Int { __is = 1 }; };
template <class...> struct _First { typedef _Absent __type; };
template <class _Tp, class... _Rest> struct _First<_Tp, _Rest...> { typedef _Tp __type; };
template <class... _Rest> struct _First<_Absent, _Rest...> : _First<_Rest...> {};

template <class _Tp, _Int _Layers> struct _Peel { typedef _Tp __leaf; enum : _Int { __layers = _Layers }; };
template <class _Tp, _Int _Layers = 0> struct _Leaf : _Peel<typename _Bare<_Tp>::__type, _Layers> {};
template <class _Tp, _Int _Layers> struct _Peel<_Tp*, _Layers> : _Leaf<_Tp, _Layers + 1> {};
template <class _Tp, decltype(sizeof 0) _Length, _Int _Layers>
struct _Peel<_Tp[_Length], _Layers> : _Leaf<_Tp, _Layers + 1> {};

// A function cannot be const. Some compilers give one a size, so that would not tell.
template <class> struct _Const {};
template <class _Tp> struct _Const<const _Tp> { typedef void __type; };
template <class _Tp> using _IfData = typename _Const<const _Tp>::__type;
// Asking for a size instantiates a template, which may fail where nothing else did so.
template <class _Tp, bool _Asks, class = void> struct _Sized {
  typedef char __whole;
  enum : _Int { __size = 0, __alignment = 1 };
};
template <class _Tp, class = void> struct _Measured : _Sized<_Tp, false> {};
template <class _Tp> struct _Measured<_Tp, typename __offload_probe::_IfComplete<_Tp, sizeof(_Tp)>::__type> {
  typedef _Tp __whole;
  enum : _Int { __size = sizeof(_Tp), __alignment = alignof(_Tp) };
};
template <class _Tp> struct _Sized<_Tp, true, _IfData<_Tp>> : _Measured<_Tp> {};
template <> struct _Sized<void, true, void> : _Sized<void, false> {};

struct _Missing { typedef _Absent __leaf; enum : _Int { __found = 0, __offset = 0, __size = 0, __alignment = 0, __layers = 0 }; };
template <class _Tp, _Int _Offset = 0> struct _Found : _Leaf<_Tp> {
  enum : _Int { __found = 1, __offset = _Offset, __size = sizeof(_Tp), __alignment = alignof(_Tp) };
};
template <class, class = void> struct _IsData { enum { __is = 0 }; };
template <class _Tp, class _Owner> struct _IsData<_Tp _Owner::*, _IfData<_Tp>> { enum { __is = 1 }; };

template <int _Index, class _Head, class... _Rest> struct _Nth : _Nth<_Index - 1, _Rest...> {};
template <class _Head, class... _Rest> struct _Nth<0, _Head, _Rest...> { typedef _Head __type; };
template <int, class> struct _Parameter;
template <int _Index, class _Result, class... _Args>
struct _Parameter<_Index, _Result (*)(_Args...)> : _Nth<_Index, _Args...> {};
#ifdef __cpp_noexcept_function_type
template <int _Index, class _Result, class... _Args>
struct _Parameter<_Index, _Result (*)(_Args...) noexcept> : _Nth<_Index, _Args...> {};
#endif

template <_Int...> __device__ void __facts() {}
template <_Int, class> __device__ void __name() {}
// A compiler lists the members of only those structs that some code needs.
template <class _Tp> __device__ _Tp* __need(_Tp* __at) { return __at + 1; }
template <_Int _Tag, class _Slot, class _Expected, bool _Asks> __device__ void __tell(const void* volatile* __to) {
  typedef typename _Slot::__leaf _Tp;
  typedef _Sized<_Tp, _Asks> _Whole;
  __to[0] = (const void*)&__facts<_Tag, _Slot::__found, _Slot::__offset, _Slot::__size, _Slot::__alignment,
      _Slot::__layers, _Same<_Tp, _Expected>::__is, _Type<_Tp>::__number, _Type<_Tp>::__enum,
      _Whole::__size, _Whole::__alignment>;
  __to[1] = (const void*)&__name<_Tag, _Tp>;
  __to[2] = (const void*)&__need<typename _Whole::__whole>;
}
// NVRTC has no __builtin_offsetof.
#if defined(__CUDACC_RTC__) && defined(__CUDACC_VER_MAJOR__)
#define __OFFLOAD_OFFSET(_Name) (_Int)__INTADDR__(__builtin_addressof(((_Tp*)0)->_Name))
#else
#define __OFFLOAD_OFFSET(_Name) __builtin_offsetof(_Tp, _Name)
#endif`;

/** Finds a public data member by its name. For any other member, it is `_Missing`. */
function getterOf(member: string, id: number): string {
  const getter = `_Get${String(id)}`;
  // The preprocessor refuses to undefine its own operator.
  return `${member === 'defined' ? '' : `#undef ${member}`}
template <class _Tp> __device__ decltype(&_Tp::${member}) __find${id}(int);
template <class _Tp> __device__ void __find${id}(long);
template <class _Tp, bool = _IsData<decltype(__find${id}<_Tp>(0))>::__is> struct ${getter} : _Missing {};
template <class _Tp> struct ${getter}<_Tp, true>
    : _Found<decltype(_Tp::${member}), __OFFLOAD_OFFSET(${member})> {};`;
}

/** Declares `_Slot` for each member, and `_Record` for each struct, from the slots before it. */
function membersOf({ slots }: Plan): string[] {
  const getters = new Map<string, number>();
  /** For each record: one slot of each owner that leads to it. */
  const ways = new Map<number, Map<number | undefined, number>>();
  const lines: string[] = [];
  for (const [tag, { owner, member, record }] of slots.entries()) {
    if (owner !== undefined) {
      if (owner !== slots[tag - 1].owner) {
        const leaves = Array.from(ways.get(owner)?.values() ?? [], (way) => `_Slot${way}::__leaf`);
        lines.push(`typedef _First<${leaves.join(', ')}>::__type _Record${owner};`);
      }
      if (!getters.has(member)) lines.push(getterOf(member, tag));
      const getter = getters.get(member) ?? tag;
      getters.set(member, getter);
      lines.push(`typedef _Get${getter}<_Record${owner}> _Slot${tag};`);
    }
    if (record !== undefined && !ways.get(record)?.set(owner, tag)) {
      ways.set(record, new Map([[owner, tag]]));
    }
  }
  return lines;
}

function questionsOf({ slots, types }: Plan, mayInstantiate: boolean): string[] {
  const owners = new Set(slots.map(({ owner }) => owner));
  return slots.map(({ record }, tag) => {
    const isOwner = record !== undefined && owners.has(record);
    const expected = isOwner ? `_Record${record}` : `_Slot${tag}::__leaf`;
    const asks = mayInstantiate || record === undefined || types.sizeOf(record) > 0;
    return `__tell<${tag}, _Slot${tag}, ${expected}, ${String(asks)}>(__to);`;
  });
}

/**
 * With no plan, the survey only has the roots' types put in the debug information. Unless it
 * `mayInstantiate`, it asks nothing of a struct that was only declared there.
 */
export function surveySource(roots: readonly Root[], plan?: Plan, mayInstantiate = true): string {
  const questions = plan
    ? questionsOf(plan, mayInstantiate)
    : roots.map((_, tag) => `__tell<${tag}, _Slot${tag}, void, true>(__to);`);
  // The kernels' names may hold macros, so they come before any #undef.
  return [
    '',
    '#line 1 "<built-in>"',
    ...roots.map(({ kernel }, tag) => `typedef decltype(&${kernel}) __offload_kernel${tag};`),
    `namespace ${NAMESPACE} {${TEMPLATES}`,
    ...roots.flatMap(({ index }, tag) => [
      `typedef _Parameter<${index}, __offload_kernel${tag}>::__type _Root${tag};`,
      `typedef _Found<_Root${tag}> _Slot${tag};`,
    ]),
    `struct ${ROOTS} { ${roots.map((_, tag) => `_Root${tag}* __root${tag};`).join(' ')} };`,
    ...(plan ? membersOf(plan) : []),
    `__global__ void __survey(${ROOTS} __roots, const void* volatile* __to) {`,
    `__to[3] = __roots.__root0;`,
    ...questions,
    '}}',
    '',
  ].join('\n');
}
