// Reads and writes the blocks' poison words.
#pragma once

#include <cstdlib>

#include "runtime/command.h"
#include "runtime/failures.h"

namespace offload {

failures::Id poisonOf(PoisonWord poisonWord);
void setPoison(PoisonWord poisonWord, failures::Id failure);

// Calls visit(poisonWord, isWritten) for each block that a transfer, a copy, a fill or a launch
// uses. A poison word may be zero.
template <class Visit>
void forEachBlock(const Command& command, const Visit& visit) {
  switch (command.opcode()) {
    case Opcode::Upload:
    case Opcode::Download:
      visit(command.as<TransferCommand>().poisonWord, command.opcode() == Opcode::Upload);
      break;
    case Opcode::Copy:
    case Opcode::PeerCopy:
      visit(command.as<CopyCommand>().sourcePoisonWord, false);
      visit(command.as<CopyCommand>().targetPoisonWord, true);
      break;
    case Opcode::Fill:
      visit(command.as<FillCommand>().poisonWord, true);
      break;
    case Opcode::Launch: {
      const auto& launch = command.as<LaunchCommand>();
      for (uint32_t i = 0; i < launch.blockCount; i++) {
        visit(std::abs(launch.poisonWords()[i]), launch.poisonWords()[i] < 0);
      }
      break;
    }
    default:
      break;
  }
}

}  // namespace offload
