// Moves tiles between memory and registers: ldmatrix, stmatrix, movmatrix, and wmma's loads and
// stores.
#pragma once

#include "tiles.h"

namespace fragments {

using tiles::needWholeWarp, tiles::transpose;

// A tile of 16-bit elements is one register, which holds its rows in order.
using Row = Vector<u16, 8>;

OFFLOAD_OUTLINE void transposeTile(const void* from, void* to) {
  // Wider moves would stall on the rows that were just stored.
  Row rows[8];
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) __builtin_memcpy(rows + i, static_cast<const u8*>(from) + 16 * i, 16);
  transpose(rows);
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) __builtin_memcpy(static_cast<u8*>(to) + 16 * i, rows + i, 16);
}

OFFLOAD_OUTLINE void moveMatrix(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  needWholeWarp(work, lanes);
  transposeTile(operands, results);
}

// Each of the first lanes has the address of one row.
template <class Address>
OFFLOAD_INLINE Row& rowOf(Work* work, const Lanes* addresses, u32 lane) {
  work->trail.lanes = 1u << lane;
  return *alignedPointer<Row>(work, readAddress<Address>(work, addresses, lane));
}

template <class Address, int kTiles, bool kTransposes>
OFFLOAD_OUTLINE void loadMatrix(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  needWholeWarp(work, lanes);
  for (int tile = 0; tile < kTiles; ++tile) {
    Row* rows = reinterpret_cast<Row*>(results + tile);
    for (int row = 0; row < 8; ++row) rows[row] = rowOf<Address>(work, operands, 8 * tile + row);
    if (kTransposes) transposeTile(rows, rows);
  }
}

// The tiles follow the addresses.
template <class Address, int kTiles, bool kTransposes>
OFFLOAD_OUTLINE void storeMatrix(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  needWholeWarp(work, lanes);
  for (int tile = 0; tile < kTiles; ++tile) {
    Row rows[8];
    __builtin_memcpy(rows, operands + 1 + tile, sizeof(rows));
    if (kTransposes) transposeTile(rows, rows);
    for (int row = 0; row < 8; ++row) rowOf<Address>(work, operands, 8 * tile + row) = rows[row];
  }
}

// A matrix in memory, whose elements are of type T. Elements of less than a byte count as bytes.
template <class T, int kRun, bool kIsColumnMajor>
class Matrix {
 public:
  static constexpr int kRegisters = sizeof(T) >= 4 ? kRun : 1;

  // The operands are the host's address for it, and its stride.
  Matrix(Work* work, u32 lanes, const Lanes* operands)
      : start_(readLane<T*>(operands, 0)), stride_(operands[1].narrow[0]) {
    needWholeWarp(work, lanes);
    work->trail.lanes = lanes;
    u64 differences = 0;
    for (int lane = 0; lane < 32; ++lane) {
      differences |= operands[0].wide[lane] ^ operands[0].wide[0];
      differences |= operands[1].narrow[lane] ^ operands[1].narrow[0];
    }
    if (differences) failBecause(work, "the threads of its warp gave wmma different matrices");
  }

  void load(int tileRow, int tileColumn, Lanes* registers) const {
    Lines lines;
    for (int i = 0; i < kLines; ++i) {
      __builtin_memcpy(lines[i], lineOf(tileRow, tileColumn, i), sizeof(lines[i]));
    }
    if constexpr (!kIsColumnMajor && kRegisters == 1) {
      __builtin_memcpy(registers, lines, sizeof(lines));
    } else if constexpr (sizeof(T) == 2) {
      transposeTile(lines, registers);
    } else {
      eachElement(lines, registers, [](T inMemory, T& inRegister) { inRegister = inMemory; });
    }
  }

  void store(int tileRow, int tileColumn, const Lanes* registers) const {
    Lines lines;
    eachElement(lines, const_cast<Lanes*>(registers),
                [](T& inMemory, T inRegister) { inMemory = inRegister; });
    for (int i = 0; i < kLines; ++i) {
      __builtin_memcpy(lineOf(tileRow, tileColumn, i), lines[i], sizeof(lines[i]));
    }
  }

 private:
  // A line is a row or a column of a tile, whichever is contiguous in memory.
  static constexpr int kLines = kIsColumnMajor ? 4 * kRun : 8;
  static constexpr int kLength = 32 * kRun / kLines;
  using Lines = T[kLines][kLength];

  T* lineOf(int tileRow, int tileColumn, int line) const {
    const int down = kIsColumnMajor ? tileColumn : tileRow;
    const int across = kIsColumnMajor ? tileRow : tileColumn;
    return start_ + (down * kLines + line) * stride_ + across * kLength;
  }

  template <class Visit>
  static void eachElement(Lines& lines, Lanes* registers, Visit visit) {
    for (int i = 0; i < kRun; ++i) {
      T* elements = reinterpret_cast<T*>(registers + i % kRegisters) + i / kRegisters;
      for (int lane = 0; lane < 32; ++lane) {
        const int row = lane / 4, column = lane % 4 * kRun + i;
        visit(kIsColumnMajor ? lines[column][row] : lines[row][column],
              elements[lane * kRun / kRegisters]);
      }
    }
  }

  T* start_;
  u64 stride_;
};

// The tiles are in row-major order.
template <class M, int kRows, int kColumns>
OFFLOAD_OUTLINE void load(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  const M matrix(work, lanes, operands);
  for (int tile = 0; tile < kRows * kColumns; ++tile) {
    matrix.load(tile / kColumns, tile % kColumns, results + tile * M::kRegisters);
  }
}

// The tiles follow the stride.
template <class M, int kRows, int kColumns>
OFFLOAD_OUTLINE void store(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  const M matrix(work, lanes, operands);
  for (int tile = 0; tile < kRows * kColumns; ++tile) {
    matrix.store(tile / kColumns, tile % kColumns, operands + 2 + tile * M::kRegisters);
  }
}

}  // namespace fragments
