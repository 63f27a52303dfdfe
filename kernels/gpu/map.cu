// map on a GPU. It needs Out, evaluate() and kWidest, the size of the largest element. The kernel's
// parameters follow the user's inputs, so lib/algorithms/map.ts writes the kernel, which only calls
// mapPiece.
#include "tiles.h"

// A thread moves one vector of the widest array, so a warp's access has no gaps.
constexpr int kMapItems = 16 / kWidest;

template <class Element>
struct Array {
  const typename Element::Stored* elements;
  Items<typename Element::Stored, kMapItems> items;

  __device__ void fetch(Index first, Index end) {
    items = loadItems<kMapItems>(elements, first, end);
  }
  __device__ typename Element::Value at(int item) const { return Element::load(items.item[item]); }
};

template <class T>
struct Scalar {
  T value;

  __device__ void fetch(Index, Index) {}
  __device__ T at(int) const { return value; }
};

template <class... Inputs>
__device__ inline void mapPiece(Range piece, Out::Stored* out, Inputs... inputs) {
  for (Index first = piece.begin + threadIdx.x * kMapItems; first < piece.end;
       first += kThreads * kMapItems) {
    (inputs.fetch(first, piece.end), ...);
    Items<Out::Stored, kMapItems> results{};
#pragma unroll
    for (int at = 0; at < kMapItems; at++) {
      if (first + at < piece.end) results.item[at] = evaluate(first + at, inputs.at(at)...);
    }
    storeItems(out, first, piece.end, results);
  }
}
