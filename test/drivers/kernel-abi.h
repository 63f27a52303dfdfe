// What the two stand-ins and a kernel's host build know of each other. It includes nothing, since
// kernels are built without the C library's headers.
#pragma once

struct uint3 {
  unsigned x, y, z;
};

namespace stand_in {

enum class Group { Warp, Block };

// One thread of a running kernel.
struct Thread {
  uint3 index, block, blockSize, gridSize;
  void* sharedMemory;
  unsigned long long* warpSlots;  // one for each lane, to exchange values through
  void (*meet)(Group group);
  void (*fault)(int result);  // does not return
};

struct Parameter {
  unsigned size, alignment;
  bool isPointer;
};

// A host build exports one for each name expression, in a table that ends with a null address.
struct Entry {
  const void* address;
  void (*run)(const Thread* thread, void* const* arguments);
  const Parameter* parameters;
  unsigned parameterCount;
  unsigned launchBound;
};

}  // namespace stand_in
