#include "runtime/unseen-work.h"

#include <memory>
#include <set>
#include <unordered_map>

#include "layouts/block.h"
#include "runtime/graphs.h"
#include "runtime/poison.h"

namespace offload {
namespace {

// Stands for all of the thread's host memory. Data can flow through it from one block to another.
constexpr PoisonWord kHostMemory = -1;

// As forEachBlock, with the host's side of a command too.
template <class Visit>
void forEachOperand(const Command& command, const Visit& visit) {
  forEachBlock(command, visit);
  if (command.opcode() == Opcode::Download) visit(kHostMemory, true);
  if (command.opcode() == Opcode::Upload || command.has(Flag::UsesManaged)) {
    visit(kHostMemory, false);
  }
}

bool isShared(PoisonWord poisonWord) {
  constexpr auto kShared = static_cast<int32_t>(layouts::Mark::Shared);
  return poisonWord > 0 && (heap::word(poisonWord + layouts::kMarksAfterPoison) & kShared) != 0;
}

// Whether the command may write something other than its own device's blocks, and be seen there.
bool hasOtherEffects(const Command& command) {
  if (command.opcode() != Opcode::Launch) {
    return command.opcode() == Opcode::PeerCopy || command.has(Flag::ToShared) ||
           command.has(Flag::Relayed);
  }
  // A kernel that is given nothing to write must have some other way to matter.
  bool writes = false;
  forEachBlock(command, [&](PoisonWord, bool isWritten) { writes = writes || isWritten; });
  return !writes || command.has(Flag::WritesGlobals) || command.has(Flag::UsesManaged);
}

}  // namespace

// The order of the commands is ignored, which can only keep more of them.
UnseenWork::UnseenWork(const std::vector<Ring*>& rings) {
  std::vector<const Command*> seenCommands;
  std::unordered_multimap<PoisonWord, const Command*> writers;
  const auto add = [&](const Command& command) {
    bool isSeen = hasOtherEffects(command);
    forEachOperand(command, [&](PoisonWord poisonWord, bool isWritten) {
      if (!isWritten) return;
      writers.emplace(poisonWord, &command);
      isSeen = isSeen || isShared(poisonWord);
    });
    if (isSeen) seenCommands.push_back(&command);
  };

  std::set<std::shared_ptr<Graph>> replayed;
  for (const Ring* ring : rings) {
    ring->forEachPending([&](const Command& command, Position) {
      if (command.opcode() != Opcode::Replay) return add(command);
      // The replay may have ended by now, and a closed graph with it.
      const auto graph = graphs::find(command.as<ReplayCommand>());
      if (!graph || !replayed.insert(graph).second) return;
      for (const Command* step : graph->steps()) add(*step);
    });
  }

  // Whatever a seen command uses is seen, and so is every command that writes that.
  std::unordered_set<const Command*> visited;
  while (!seenCommands.empty()) {
    const Command* command = seenCommands.back();
    seenCommands.pop_back();
    if (!visited.insert(command).second) continue;
    forEachOperand(*command, [&](PoisonWord poisonWord, bool isWritten) {
      if ((poisonWord == kHostMemory && isWritten) || !seen_.insert(poisonWord).second) return;
      const auto [first, last] = writers.equal_range(poisonWord);
      for (auto each = first; each != last; ++each) seenCommands.push_back(each->second);
    });
  }
}

bool UnseenWork::includes(const Command& command) const {
  if (command.opcode() != Opcode::Launch || hasOtherEffects(command)) return false;
  bool isSeen = false;
  forEachBlock(command, [&](PoisonWord poisonWord, bool isWritten) {
    isSeen = isSeen || (isWritten && seen_.count(poisonWord) != 0);
  });
  return !isSeen;
}

}  // namespace offload
