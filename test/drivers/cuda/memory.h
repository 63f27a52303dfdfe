#pragma once

#include "cuda/gpu.h"

namespace stand_in {

enum class BlockKind { Device, Managed, Pinned, Registered, Variable };

struct Block : Object {
  Block(BlockKind type, Gpu& gpu, uintptr_t start, uint64_t bytes);
  bool isOnDevice() const { return type == BlockKind::Device || type == BlockKind::Variable; }
  const BlockKind type;
  const uintptr_t start;
  const uint64_t bytes;
};

void addBlock(BlockKind type, Gpu& gpu, uintptr_t start, uint64_t bytes);
// Null if no block holds that byte.
std::shared_ptr<Block> blockAt(uintptr_t address);

// These refuse a range that is freed, overruns its block, or lies on the wrong side.
std::shared_ptr<Block> deviceRange(const Call& call, uintptr_t address, uint64_t bytes);
// Null for pageable memory.
std::shared_ptr<Block> hostRange(const void* host, uint64_t bytes);

}  // namespace stand_in
