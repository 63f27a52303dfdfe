// The commands in a queue's ring. lib/native/layouts/commands.ts says what each field means, and
// the assertions at the end hold these structs to it. Addresses and sizes are doubles, as in
// JavaScript.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backend.h"
#include "layouts/commands.h"
#include "runtime/heap.h"

namespace offload {

using layouts::Flag;
using layouts::Opcode;

// Counts the words ever written to a ring, and wraps. A command's position is where it ends.
using Position = uint32_t;

// Each block of device memory has a poison word in the heap. It holds the failure that left the
// block unwritten, or zero. Commands that read a poisoned block are skipped.
using PoisonWord = heap::Index;

struct Command {
  Opcode opcode() const { return static_cast<Opcode>(head & layouts::kOpcodeMask); }
  bool has(Flag flag) const { return (head & static_cast<int32_t>(flag)) != 0; }
  template <class T>
  const T& as() const {
    return static_cast<const T&>(*this);
  }

  int32_t head;
  uint32_t length;
};

struct WaitCommand : Command {
  heap::Index ring;
  Position position;
};

struct TransferCommand : Command {
  PoisonWord poisonWord;
  Position previous;
  double device, host, bytes, rows, pitch;
};

struct CopyCommand : Command {
  PoisonWord targetPoisonWord, sourcePoisonWord;
  double target, source, bytes;
};

struct PeerCopyCommand : CopyCommand {
  heap::Index peer;
  uint32_t peerIsTarget;
};

struct FillCommand : Command {
  PoisonWord poisonWord;
  uint32_t width;
  double target, bytes;
  uint32_t pattern;
};

struct LaunchGeometry {
  Dim3 grid, block;
  uint32_t sharedBytes;
};

struct LaunchCommand : Command {
  const std::byte* arguments() const { return reinterpret_cast<const std::byte*>(this + 1); }
  // There are `blockCount` of them. Each is negated if the kernel may write to its block.
  const PoisonWord* poisonWords() const {
    return reinterpret_cast<const PoisonWord*>(this + 1) + (argumentBytes + 3) / 4;
  }

  double function;
  LaunchGeometry geometry;
  uint32_t argumentBytes, blockCount;
  heap::Index offsets;
};

struct TicketCommand : Command {
  int32_t id;
  int32_t padding;
};

struct ReplayCommand : Command {
  double graph;
};

struct OffsetTable {
  const uint32_t* offsets() const { return reinterpret_cast<const uint32_t*>(this + 1); }

  uint32_t count;
};

static_assert(layouts::Command::matches<Command>());
static_assert(layouts::Wait::matches<WaitCommand>());
static_assert(layouts::Transfer::matches<TransferCommand>());
static_assert(layouts::Copy::matches<CopyCommand>());
static_assert(layouts::PeerCopy::matches<PeerCopyCommand>());
static_assert(layouts::Fill::matches<FillCommand>());
static_assert(layouts::LaunchGeometry::matches<LaunchGeometry>());
static_assert(layouts::Launch::matches<LaunchCommand>());
static_assert(layouts::Ticket::matches<TicketCommand>());
static_assert(layouts::Replay::matches<ReplayCommand>());
static_assert(layouts::OffsetTable::matches<OffsetTable>());

}  // namespace offload
