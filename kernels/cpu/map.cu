// map on the CPU device. It needs Out and evaluate(). The kernel's parameters follow the user's
// inputs, so lib/algorithms/map.ts writes the kernel, which only calls mapPiece.
#include "lanes.h"

template <class Element>
struct Array {
  const typename Element::Stored* elements;
  __device__ typename Element::Value at(Index i) const { return Element::load(elements[i]); }
};

template <class T>
struct Scalar {
  T value;
  __device__ T at(Index) const { return value; }
};

template <class... Inputs>
__device__ inline void mapPiece(Range piece, Out::Stored* out, Inputs... inputs) {
  if (isSpareLane()) return;
  forEach(piece, [=](Index i) { out[i] = evaluate(i, inputs.at(i)...); });
}
