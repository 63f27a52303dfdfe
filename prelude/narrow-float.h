// A 16-bit floating-point type, its pair and their functions. halves.h includes this once for each
// format, with the names in OFFLOAD_ONE and OFFLOAD_TWO, and in OFFLOAD_STEM as functions spell it.

#define OFFLOAD_NAMED(before, after) OFFLOAD_PASTE(before, OFFLOAD_STEM, after)
#define OFFLOAD_FORMAT __offload::OFFLOAD_NAMED(, Format)
#define One OFFLOAD_ONE
#define Two OFFLOAD_TWO
#define Raw OFFLOAD_PASTE(OFFLOAD_ONE, _raw, )

struct Raw {
  unsigned short x;
};

struct One {
  One() = default;
  constexpr One(Raw raw) : bits(raw.x) {}
  One(float x) : bits(OFFLOAD_FORMAT::narrow(x)) {}
  template <class T, class = __offload::Promoted<T>>
  One(T x) : One(__offload::roundToOdd(x)) {}

  OFFLOAD_AT_CALLER operator float() const { return OFFLOAD_FORMAT::widen(bits); }
  OFFLOAD_AT_CALLER operator Raw() const { return {bits}; }

  unsigned short bits;
};

struct alignas(4) Two {
  Two() = default;
  constexpr Two(One x, One y) : x(x), y(y) {}
  One x, y;
};

inline One OFFLOAD_NAMED(__float2, )(float x) { return x; }
inline One OFFLOAD_NAMED(__double2, )(double x) { return x; }
inline float OFFLOAD_NAMED(__, 2float)(One x) { return x; }
inline One OFFLOAD_NAMED(__ushort_as_, )(unsigned short bits) { return Raw{bits}; }
inline One OFFLOAD_NAMED(__short_as_, )(short bits) { return Raw{(unsigned short)bits}; }
inline unsigned short OFFLOAD_NAMED(__, _as_ushort)(One x) { return x.bits; }
inline short OFFLOAD_NAMED(__, _as_short)(One x) { return x.bits; }

inline Two OFFLOAD_NAMED(make_, 2)(One x, One y) { return {x, y}; }
inline Two OFFLOAD_NAMED(__halves2, 2)(One x, One y) { return {x, y}; }
inline Two OFFLOAD_NAMED(__floats2, 2_rn)(float x, float y) { return {x, y}; }
inline Two OFFLOAD_NAMED(__float2, 2_rn)(float x) { return {x, x}; }
inline Two OFFLOAD_NAMED(__float22, 2_rn)(float2 both) { return {both.x, both.y}; }
inline Two OFFLOAD_PASTE(OFFLOAD_NAMED(__, 2), OFFLOAD_STEM, 2)(One x) { return {x, x}; }
inline float2 OFFLOAD_NAMED(__, 22float2)(Two both) { return {both.x, both.y}; }
inline One OFFLOAD_NAMED(__low2, )(Two both) { return both.x; }
inline One OFFLOAD_NAMED(__high2, )(Two both) { return both.y; }
inline Two OFFLOAD_NAMED(__low2, 2)(Two both) { return {both.x, both.x}; }
inline Two OFFLOAD_NAMED(__high2, 2)(Two both) { return {both.y, both.y}; }
inline Two OFFLOAD_NAMED(__lows2, 2)(Two a, Two b) { return {a.x, b.x}; }
inline Two OFFLOAD_NAMED(__highs2, 2)(Two a, Two b) { return {a.y, b.y}; }
inline Two __lowhigh2highlow(Two both) { return {both.y, both.x}; }
inline float __low2float(Two both) { return both.x; }
inline float __high2float(Two both) { return both.y; }

#define OFFLOAD_NARROWING(rounding, from, T)                               \
  inline One OFFLOAD_NAMED(__##from##2, _##rounding)(T x) {                \
    return Raw{__offload::narrow<OFFLOAD_FORMAT>(x, __offload::rounding)}; \
  }
#define OFFLOAD_WITH_INTEGER(rounding, stem, T)                    \
  OFFLOAD_NARROWING(rounding, stem, T)                             \
  inline T OFFLOAD_NAMED(__, 2##stem##_##rounding)(One x) {        \
    return __offload::toInteger<T, __offload::rounding>(float(x)); \
  }

OFFLOAD_EACH_ROUNDING(OFFLOAD_NARROWING, float, float)
OFFLOAD_EACH_ROUNDING(OFFLOAD_WITH_INTEGER, short, short)
OFFLOAD_EACH_ROUNDING(OFFLOAD_WITH_INTEGER, ushort, unsigned short)
OFFLOAD_EACH_ROUNDING(OFFLOAD_WITH_INTEGER, int, int)
OFFLOAD_EACH_ROUNDING(OFFLOAD_WITH_INTEGER, uint, unsigned)
OFFLOAD_EACH_ROUNDING(OFFLOAD_WITH_INTEGER, ll, int64_t)
OFFLOAD_EACH_ROUNDING(OFFLOAD_WITH_INTEGER, ull, uint64_t)

#define OFFLOAD_OF_ONE(name, ofPair, result) \
  inline One name(One a) {                   \
    const float x = a;                       \
    return result;                           \
  }                                          \
  inline Two ofPair(Two a) { return {name(a.x), name(a.y)}; }
#define OFFLOAD_OF_TWO(name, ofPair, result) \
  inline One name(One a, One b) {            \
    const float x = a, y = b;                \
    return result;                           \
  }                                          \
  inline Two ofPair(Two a, Two b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define OFFLOAD_OF_THREE(name, ofPair, change)                                \
  inline One name(One a, One b, One c) {                                      \
    const float x = __offload::roundToOdd(double(a) * double(b) + double(c)); \
    return change;                                                            \
  }                                                                           \
  inline Two ofPair(Two a, Two b, Two c) { return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)}; }
#define OFFLOAD_FUNCTION(name, result) OFFLOAD_OF_ONE(h##name, h2##name, result)
#define OFFLOAD_ARITHMETIC(name, sign)                                             \
  OFFLOAD_OF_TWO(__h##name, __h##name##2, x sign y)                                \
  OFFLOAD_OF_TWO(__h##name##_rn, __h##name##2_rn, x sign y)                        \
  OFFLOAD_OF_TWO(__h##name##_sat, __h##name##2_sat, __offload::saturate(x sign y)) \
  inline One operator sign(One a, One b) { return __h##name(a, b); }               \
  inline Two operator sign(Two a, Two b) { return __h##name##2(a, b); }            \
  inline One& operator sign##=(One& a, One b) { return a = a sign b; }             \
  inline Two& operator sign##=(Two& a, Two b) { return a = a sign b; }
#define OFFLOAD_COMPARE(name, holds)                                                             \
  inline bool __h##name(One a, One b) {                                                          \
    const float x = a, y = b;                                                                    \
    return holds;                                                                                \
  }                                                                                              \
  inline bool __hb##name##2(Two a, Two b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); } \
  inline Two __h##name##2(Two a, Two b) {                                                        \
    return {float(__h##name(a.x, b.x)), float(__h##name(a.y, b.y))};                             \
  }
#define OFFLOAD_ORDER(name, sign, unordered)                                 \
  OFFLOAD_COMPARE(name, x == x && y == y && x sign y)                        \
  OFFLOAD_COMPARE(name##u, x != x || y != y || x sign y)                     \
  inline bool operator sign(One a, One b) { return float(a) sign float(b); } \
  inline bool operator sign(Two a, Two b) { return __hb##name##unordered##2(a, b); }

// clang-format off
OFFLOAD_ARITHMETIC(add, +) OFFLOAD_ARITHMETIC(sub, -)
OFFLOAD_ARITHMETIC(mul, *) OFFLOAD_ARITHMETIC(div, /)
OFFLOAD_ORDER(eq, ==, ) OFFLOAD_ORDER(ne, !=, u) OFFLOAD_ORDER(lt, <, )
OFFLOAD_ORDER(le, <=, ) OFFLOAD_ORDER(gt, >, ) OFFLOAD_ORDER(ge, >=, )
OFFLOAD_OF_ONE(__hneg, __hneg2, -x) OFFLOAD_OF_ONE(__habs, __habs2, fabsf(x))
OFFLOAD_OF_TWO(__hmin, __hmin2, __offload::least(x, y))
OFFLOAD_OF_TWO(__hmax, __hmax2, __offload::most(x, y))
OFFLOAD_OF_TWO(__hmin_nan, __hmin2_nan, x != x || y != y ? x + y : __offload::least(x, y))
OFFLOAD_OF_TWO(__hmax_nan, __hmax2_nan, x != x || y != y ? x + y : __offload::most(x, y))
OFFLOAD_OF_THREE(__hfma, __hfma2, x)
OFFLOAD_OF_THREE(__hfma_sat, __hfma2_sat, __offload::saturate(x))
OFFLOAD_OF_THREE(__hfma_relu, __hfma2_relu, x < 0 ? 0 : x)
OFFLOAD_FUNCTION(sqrt, sqrtf(x)) OFFLOAD_FUNCTION(rsqrt, rsqrtf(x)) OFFLOAD_FUNCTION(rcp, 1 / x)
OFFLOAD_FUNCTION(exp, expf(x)) OFFLOAD_FUNCTION(exp2, exp2f(x)) OFFLOAD_FUNCTION(exp10, powf(10, x))
OFFLOAD_FUNCTION(log, logf(x)) OFFLOAD_FUNCTION(log2, log2f(x)) OFFLOAD_FUNCTION(log10, log10f(x))
OFFLOAD_FUNCTION(sin, sinf(x)) OFFLOAD_FUNCTION(cos, cosf(x)) OFFLOAD_FUNCTION(tanh, tanhf(x))
OFFLOAD_FUNCTION(floor, floorf(x)) OFFLOAD_FUNCTION(ceil, ceilf(x))
OFFLOAD_FUNCTION(trunc, truncf(x)) OFFLOAD_FUNCTION(rint, rintf(x))
    // clang-format on

    inline Two __h2div(Two a, Two b) {
  return a / b;
}
inline One operator+(One a) { return a; }
inline Two operator+(Two a) { return a; }
inline One operator-(One a) { return __hneg(a); }
inline Two operator-(Two a) { return __hneg2(a); }
inline One& operator++(One& a) { return a += One(1.F); }
inline One& operator--(One& a) { return a -= One(1.F); }
inline One operator++(One& a, int) {
  const One old = a;
  ++a;
  return old;
}
inline One operator--(One& a, int) {
  const One old = a;
  --a;
  return old;
}

inline bool __hisnan(One a) { return isnan(float(a)); }
inline Two __hisnan2(Two a) { return {float(__hisnan(a.x)), float(__hisnan(a.y))}; }
inline int __hisinf(One a) { return isinf(float(a)) ? (float(a) < 0 ? -1 : 1) : 0; }

OFFLOAD_UNSEEN(inline) One atomicAdd(One* address, One value) {
  OFFLOAD_NOTE_ATOMIC(Atomic);
  return __offload::update(address, [value](One old) { return old + value; });
}
OFFLOAD_UNSEEN(inline) Two atomicAdd(Two* address, Two value) {
  OFFLOAD_NOTE_ATOMIC(Atomic);
  return __offload::update(address, [value](Two old) { return old + value; });
}

#undef One
#undef Two
#undef Raw
#undef OFFLOAD_STEM
#undef OFFLOAD_ONE
#undef OFFLOAD_TWO
