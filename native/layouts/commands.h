// Do not edit. scripts/layouts.js generates this from lib/native/layouts/commands.ts,
// which says what each name means.
// clang-format off
#pragma once

#include <cstddef>
#include <cstdint>

// GCC and clang give the right offsets for a struct with a base class, but warn of it.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

namespace offload::layouts {

struct Command {
  template <class T>
  static constexpr bool matches() {
    static_assert(offsetof(T, head) == 0, "Command.Head has moved");
    static_assert(offsetof(T, length) == 4, "Command.Length has moved");
    static_assert(sizeof(T) == 8, "Command has changed size");
    return true;
  }
};

struct Copy {
  template <class T>
  static constexpr bool matches() {
    static_assert(offsetof(T, targetPoisonWord) == 8, "Copy.TargetPoisonWord has moved");
    static_assert(offsetof(T, sourcePoisonWord) == 12, "Copy.SourcePoisonWord has moved");
    static_assert(offsetof(T, target) == 16, "Copy.Target has moved");
    static_assert(offsetof(T, source) == 24, "Copy.Source has moved");
    static_assert(offsetof(T, bytes) == 32, "Copy.Bytes has moved");
    static_assert(sizeof(T) == 40, "Copy has changed size");
    return true;
  }
};

struct Fill {
  template <class T>
  static constexpr bool matches() {
    static_assert(offsetof(T, poisonWord) == 8, "Fill.PoisonWord has moved");
    static_assert(offsetof(T, width) == 12, "Fill.Width has moved");
    static_assert(offsetof(T, target) == 16, "Fill.Target has moved");
    static_assert(offsetof(T, bytes) == 24, "Fill.Bytes has moved");
    static_assert(offsetof(T, pattern) == 32, "Fill.Pattern has moved");
    static_assert(sizeof(T) == 40, "Fill has changed size");
    return true;
  }
};

enum class Flag : int32_t {
  None = 0,
  Awaited = 256,
  Overwrites = 512,
  Pinned = 1024,
  Relayed = 2048,
  Quiet = 4096,
  WorkerOwned = 8192,
  ToShared = 16384,
  Prepares = 32768,
  WritesUnlisted = 65536,
  UsesManaged = 131072,
  HasPointerData = 262144,
  TakesWideInteger = 524288,
};

constexpr int32_t kGeometryWords = 7;

struct Launch {
  template <class T>
  static constexpr bool matches() {
    static_assert(offsetof(T, function) == 8, "Launch.Function has moved");
    static_assert(offsetof(T, geometry) == 16, "Launch.Geometry has moved");
    static_assert(offsetof(T, argumentBytes) == 44, "Launch.ArgumentBytes has moved");
    static_assert(offsetof(T, blockCount) == 48, "Launch.BlockCount has moved");
    static_assert(offsetof(T, offsets) == 52, "Launch.Offsets has moved");
    static_assert(sizeof(T) == 56, "Launch has changed size");
    return true;
  }
};

struct LaunchGeometry {
  template <class T>
  static constexpr bool matches() {
    static_assert(offsetof(T, grid) == 0, "LaunchGeometry.Grid has moved");
    static_assert(offsetof(T, block) == 12, "LaunchGeometry.Block has moved");
    static_assert(offsetof(T, sharedBytes) == 24, "LaunchGeometry.SharedBytes has moved");
    static_assert(sizeof(T) == 28, "LaunchGeometry has changed size");
    return true;
  }
};

constexpr int32_t kOpcodeMask = 255;

struct OffsetTable {
  template <class T>
  static constexpr bool matches() {
    static_assert(offsetof(T, count) == 0, "OffsetTable.Count has moved");
    static_assert(sizeof(T) == 4, "OffsetTable has changed size");
    return true;
  }
};

enum class Opcode : int32_t {
  Nothing = 0,
  Timestamp = 1,
  Wait = 2,
  Upload = 3,
  Download = 4,
  Copy = 5,
  Fill = 6,
  Launch = 7,
  PeerCopy = 8,
  Ticket = 9,
  Replay = 10,
};

struct PeerCopy {
  template <class T>
  static constexpr bool matches() {
    static_assert(offsetof(T, peer) == 40, "PeerCopy.Peer has moved");
    static_assert(offsetof(T, peerIsTarget) == 44, "PeerCopy.PeerIsTarget has moved");
    static_assert(sizeof(T) == 48, "PeerCopy has changed size");
    return true;
  }
};

constexpr int32_t kRelayBytes = 4;

struct Replay {
  template <class T>
  static constexpr bool matches() {
    static_assert(offsetof(T, graph) == 8, "Replay.Graph has moved");
    static_assert(sizeof(T) == 16, "Replay has changed size");
    return true;
  }
};

struct Ticket {
  template <class T>
  static constexpr bool matches() {
    static_assert(offsetof(T, id) == 8, "Ticket.Id has moved");
    static_assert(sizeof(T) == 16, "Ticket has changed size");
    return true;
  }
};

struct Transfer {
  template <class T>
  static constexpr bool matches() {
    static_assert(offsetof(T, poisonWord) == 8, "Transfer.PoisonWord has moved");
    static_assert(offsetof(T, previous) == 12, "Transfer.Previous has moved");
    static_assert(offsetof(T, device) == 16, "Transfer.Device has moved");
    static_assert(offsetof(T, host) == 24, "Transfer.Host has moved");
    static_assert(offsetof(T, bytes) == 32, "Transfer.Bytes has moved");
    static_assert(offsetof(T, rows) == 40, "Transfer.Rows has moved");
    static_assert(offsetof(T, pitch) == 48, "Transfer.Pitch has moved");
    static_assert(sizeof(T) == 56, "Transfer has changed size");
    return true;
  }
};

constexpr int32_t kWordsPerCommand = 18;

struct Wait {
  template <class T>
  static constexpr bool matches() {
    static_assert(offsetof(T, ring) == 8, "Wait.Ring has moved");
    static_assert(offsetof(T, position) == 12, "Wait.Position has moved");
    static_assert(sizeof(T) == 16, "Wait has changed size");
    return true;
  }
};

}  // namespace offload::layouts

#pragma GCC diagnostic pop
