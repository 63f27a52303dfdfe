// Cooperative groups: the block, tiles of up to a warp, and the lanes that are active together.
#pragma once

#include "warps.h"

namespace __offload {

OFFLOAD_INLINE unsigned rankInBlock() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
OFFLOAD_INLINE unsigned sizeOfBlock() { return blockDim.x * blockDim.y * blockDim.z; }
OFFLOAD_INLINE unsigned ownLane() { return rankInBlock() % warpSize; }
OFFLOAD_INLINE unsigned lowBits(unsigned count) { return (1ULL << count) - 1; }

// A group of lanes of one warp, ranked in lane order. `size` is 0 unless they are an aligned tile.
template <unsigned size>
class LaneGroup {
 public:
  explicit LaneGroup(unsigned mask) : mask_(mask) {}

  unsigned mask() const { return mask_; }
  unsigned num_threads() const { return size != 0 ? size : __builtin_popcount(mask_); }
  unsigned thread_rank() const {
    return size != 0 ? ownLane() & (size - 1) : __builtin_popcount(mask_ & lowBits(ownLane()));
  }
  void sync() const { __syncwarp(mask_); }

  template <class T>
  T shfl(T value, unsigned rank) const {
    const unsigned lane = laneOf(rank % num_threads());
    Word words[(sizeof(T) + 7) / 8] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (Word& word : words) word = __shfl_sync(mask_, word, lane);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
  }
  template <class T>
  T shfl_up(T value, unsigned delta) const {
    return shflOrKeep(value, thread_rank() - delta);
  }
  template <class T>
  T shfl_down(T value, unsigned delta) const {
    return shflOrKeep(value, thread_rank() + delta);
  }
  template <class T>
  T shfl_xor(T value, unsigned bits) const {
    return shflOrKeep(value, thread_rank() ^ bits);
  }

  int any(int predicate) const { return __any_sync(mask_, predicate); }
  int all(int predicate) const { return __all_sync(mask_, predicate); }
  unsigned ballot(int predicate) const { return toRanks(__ballot_sync(mask_, predicate)); }
  template <class T>
  unsigned match_any(T value) const {
    return toRanks(__match_any_sync(mask_, value));
  }
  template <class T>
  OFFLOAD_AT_CALLER unsigned match_all(T value, int& allMatch) const {
    return toRanks(__match_all_sync(mask_, value, &allMatch));
  }

  // The lanes of the tile of `count` ranks that the caller is in.
  unsigned tile(unsigned count) const {
    const unsigned first = thread_rank() / count * count;
    const unsigned end = first + count;
    return mask_ & ~lowBits(laneOf(first)) & (end < num_threads() ? lowBits(laneOf(end)) : ~0U);
  }

 private:
  template <class T>
  T shflOrKeep(T value, unsigned rank) const {
    return shfl(value, rank < num_threads() ? rank : thread_rank());
  }

  unsigned laneOf(unsigned rank) const {
    if (size != 0) return __builtin_ctz(mask_) + rank;
    unsigned left = mask_;
    for (; rank > 0; rank--) left &= left - 1;
    return __builtin_ctz(left);
  }

  unsigned toRanks(unsigned lanes) const {
    if (size != 0) return lanes >> __builtin_ctz(mask_);
    unsigned ranks = 0;
    for (unsigned left = mask_, rank = 0; left != 0; left &= left - 1, rank++) {
      ranks |= (lanes >> __builtin_ctz(left) & 1) << rank;
    }
    return ranks;
  }

  unsigned mask_;
};

// A group that knows its place among those that its parent was cut into.
template <unsigned tileSize>
class Partition : public LaneGroup<tileSize> {
 public:
  explicit Partition(unsigned mask, unsigned rank = 0, unsigned count = 1)
      : LaneGroup<tileSize>(mask), rank_(rank), count_(count) {}

  unsigned meta_group_rank() const { return rank_; }
  unsigned meta_group_size() const { return count_; }

 private:
  unsigned rank_, count_;
};

}  // namespace __offload

namespace cooperative_groups {

struct thread_block {
  OFFLOAD_AT_CALLER static void sync() { __syncthreads(); }
  static unsigned thread_rank() { return __offload::rankInBlock(); }
  static unsigned num_threads() { return __offload::sizeOfBlock(); }
  static unsigned size() { return num_threads(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }

  static unsigned tile(unsigned count) {
    return __offload::lowBits(count) << (__offload::ownLane() / count * count);
  }
};

template <unsigned Size, class Parent = void>
struct thread_block_tile : __offload::Partition<Size> {
  using __offload::Partition<Size>::Partition;
  template <class Other>
  thread_block_tile(const thread_block_tile<Size, Other>& tile)
      : __offload::Partition<Size>(tile) {}

  static constexpr unsigned size() { return Size; }
  static constexpr unsigned num_threads() { return Size; }
};

struct coalesced_group : __offload::Partition<0> {
  using Partition::Partition;
  unsigned size() const { return num_threads(); }
};

// Holds a block or any group of lanes.
class thread_group {
 public:
  thread_group(thread_block) : lanes_(0) {}
  template <unsigned size>
  thread_group(const __offload::LaneGroup<size>& group) : lanes_(group.mask()) {}

  OFFLOAD_AT_CALLER void sync() const { isBlock() ? __syncthreads() : lanes_.sync(); }
  unsigned thread_rank() const {
    return isBlock() ? thread_block::thread_rank() : lanes_.thread_rank();
  }
  unsigned num_threads() const { return isBlock() ? thread_block::size() : lanes_.num_threads(); }
  unsigned size() const { return num_threads(); }
  unsigned tile(unsigned count) const {
    return isBlock() ? thread_block::tile(count) : lanes_.tile(count);
  }

 private:
  bool isBlock() const { return lanes_.mask() == 0; }

  __offload::LaneGroup<0> lanes_;
};

struct grid_group {
  static void sync() { __offload::unsupported("a barrier for the whole grid"); }
  static bool is_valid() { return false; }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }
  static dim3 block_index() { return blockIdx; }
  static uint64_t num_blocks() { return uint64_t(gridDim.x) * gridDim.y * gridDim.z; }
  static uint64_t block_rank() {
    return (uint64_t(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static uint64_t num_threads() { return num_blocks() * thread_block::size(); }
  static uint64_t size() { return num_threads(); }
  static uint64_t thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
};

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }
inline thread_block_tile<1> this_thread() {
  return thread_block_tile<1>(1U << __offload::ownLane());
}

// lower-extensions.ts gives each call a number, in source order, as `place`.
OFFLOAD_INLINE coalesced_group coalesced_threads(unsigned place) {
  return coalesced_group(__activemask(place));
}

template <class Tile, class Parent>
Tile cut(const Parent& parent, unsigned size) {
  if (size > warpSize) __offload::unsupported("a tile of more than 32 threads");
  return Tile(parent.tile(size), parent.thread_rank() / size, (parent.size() + size - 1) / size);
}

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  static_assert(Size > 0 && (Size & (Size - 1)) == 0, "A tile's size must be a power of two.");
  return cut<thread_block_tile<Size, Parent>>(parent, Size);
}

template <class Parent>
coalesced_group tiled_partition(const Parent& parent, unsigned size) {
  return cut<coalesced_group>(parent, size);
}

template <class Parent, class Label>
coalesced_group labeled_partition(const Parent& parent, Label label) {
  return coalesced_group(__match_any_sync(parent.mask(), label));
}

template <class Parent>
coalesced_group binary_partition(const Parent& parent, bool predicate) {
  return coalesced_group(__match_any_sync(parent.mask(), int(predicate)), predicate, 2);
}

template <class Group>
OFFLOAD_IF_CHECKED(inline)
void sync(const Group& group) {
  group.sync();
}

#define OFFLOAD_OPERATOR(name, result)              \
  template <class T>                                \
  struct name {                                     \
    T operator()(T x, T y) const { return result; } \
  };

OFFLOAD_OPERATOR(plus, x + y)
OFFLOAD_OPERATOR(less, y < x ? y : x)
OFFLOAD_OPERATOR(greater, x < y ? y : x)
OFFLOAD_OPERATOR(bit_and, (x & y))
OFFLOAD_OPERATOR(bit_or, x | y)
OFFLOAD_OPERATOR(bit_xor, x ^ y)

template <class Group, class T, class Operator = plus<T>>
T inclusive_scan(const Group& group, T value, Operator combine = {}) {
  for (unsigned delta = 1; delta < group.size(); delta *= 2) {
    const T earlier = group.shfl_up(value, delta);
    if (group.thread_rank() >= delta) value = combine(earlier, value);
  }
  return value;
}

template <class Group, class T, class Operator = plus<T>>
T exclusive_scan(const Group& group, T value, Operator combine = {}) {
  const T earlier = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() == 0 ? T{} : earlier;
}

template <class Group, class T, class Operator>
T reduce(const Group& group, T value, Operator combine) {
  return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

}  // namespace cooperative_groups
