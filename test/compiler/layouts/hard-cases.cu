#include <cuda_fp16.h>

namespace geo {
struct Box {
  float corners[2][3];
  struct Inner {
    int depth;
  } inner;
};
}  // namespace geo
namespace other {
struct Box {
  char open;
};
}  // namespace other
namespace {
struct Local {
  short z;
};
}  // namespace

template <class T, int N = 2>
struct Pair {
  T first, rest[N];
};
typedef struct {
  int x;
  char c;
} Plain;
typedef struct Tagged {
  int x;
} Alias;
enum Colour { red, green };
namespace geo {
enum class Side : unsigned char { left };
}
struct Empty {};
struct Names {
  geo::Box box;
  other::Box other;
  Local local;
  Pair<geo::Box> boxes;
  Pair<Pair<const float*, 1>, 1> nested;
  Pair<float3, 1> vectors;
  Plain plain;
  Alias alias;
  Empty empty;
  struct {
    int k;
  } unnamed;
};

struct Scalars {
  bool flag;
  Colour colour;
  geo::Side side;
  const long count;
  volatile unsigned short ticks;
  __half half;
  __half2 halves;
  float4 quad;
  uchar3 pixel;
  dim3 shape;
};

struct Handle;
struct Far {
  double value;
};
struct Near {
  Far* far;
};
template <class T>
struct Unused {
  T held;
};
struct Pointers {
  const float* __restrict__ in;
  float* rows[2];
  const int* const* table;
  float (*matrix)[3];
  void* any;
  const void* bytes;
  Pointers* next;
  Handle* handle;
  const Near* near;
  Unused<char>* unused;
};

// The derived struct's first member lies in its base's padding.
struct Base {
  int id;
  char tag;
  __device__ Base() {}
};
struct Second {
  double weight;
};
#define COORDINATE(axis) float at_##axis;
struct Derived : Base, Empty, Second {
  char own;
  COORDINATE(x)
#if defined(__CUDACC_RTC__) && __CUDACC_VER_MAJOR__ == 12
  short lo, hi;  // It has no anonymous structs.
#else
  struct {
    short lo, hi;
  };
#endif
  static const int most = 3;
  typedef int Index;
  __device__ int size() const { return own; }
  __device__ void operator&() const {}
};
struct Tail : Base {
  char last;
};

struct __align__(32) Aligned {
  char c;
  alignas(8) char d;
};
#pragma pack(push, 1)
struct Packed {
  char c;
  double d;
};
#pragma pack(pop)
struct Gap {
  char a;
  int : 4;
  char b;
};

union Either {
  int i;
  float f;
};
struct Anonymous {
  int kind;
  union {
    int i;
    float f;
  };
};
struct Bits {
  int whole;
  unsigned flags : 3;
};
// The private member fits in what would be padding, so no size gives it away.
class Private {
 public:
  char open;

 private:
  char hidden;
  Far* far;
};
struct Protected {
 protected:
  int kept;
};
class PrivateBase : Second {};
struct Reference {
  int& target;
};
struct Virtual {
  __device__ virtual void run() {}
  int n;
};
struct VirtualBase : virtual Second {};
struct Callback {
  void (*call)(int);
};
struct MemberPointer {
  int Base::*which;
};
struct Shadow : Second {
  int weight;
};
struct Hidden : Second {
  __device__ int weight() { return 0; }
};
struct Refused {
  Either either;
  Anonymous anonymous;
  Bits bits;
  Private secret;
  Protected guarded;
  PrivateBase privateBase;
  Reference* reference;
  Virtual* dynamic;
  VirtualBase* virtualBase;
  Callback callback;
  MemberPointer memberPointer;
  Shadow shadow;
  Hidden hidden;
};

struct Renamed {
  int before;
  char after;
#if defined(__CUDACC_DEBUG__)
  char onlyInDebug;
#else
  char onlyInRelease;
#endif
};

__global__ void opaque(Private* first, const Refused* all, Either either) {}
__global__ void values(int n, Names names, Scalars scalars, float3 v, const float** rows) {}
__global__ void pointers(const Pointers* all, Plain** lists, Handle* handle) {}
__global__ void bases(Derived* derived, Tail* tail) {}
__global__ void alignments(Aligned* aligned, Packed packed, Gap gap, Renamed renamed) {}
template <class T>
__global__ void generic(Pair<T> pair) {}

// This must not make the member `before` pass for the other.
#define before after
