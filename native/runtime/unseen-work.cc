#include "runtime/unseen-work.h"

#include <unordered_map>

#include "layouts/block.h"
#include "runtime/pending-steps.h"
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
  return !writes || command.has(Flag::WritesUnlisted) || command.has(Flag::UsesManaged) ||
         command.has(Flag::HasPointerData);
}

// Whether a kernel could read memory that it was not given, through a pointer that was stored.
bool mayReadAnything(const Command& command) {
  return command.has(Flag::HasPointerData) || command.has(Flag::WritesUnlisted) ||
         command.has(Flag::TakesWideInteger);
}

struct Pending {
  const Command* command;
  // No command from this index on runs before this one.
  size_t afterPredecessors;
};

std::vector<Pending> listPending(const std::vector<Ring*>& rings, Graphs& replayed) {
  std::vector<Pending> pending;
  bool isInOrder = true;
  for (const Ring* ring : rings) {
    forEachPendingStep(*ring, replayed, [&](const Command& command) {
      // After a wait, or a graph's second replay, the list no longer shows what runs first.
      if (command.opcode() == Opcode::Wait || command.opcode() == Opcode::Replay) isInOrder = false;
      pending.push_back({&command, pending.size()});
    });
  }
  if (!isInOrder) {
    for (Pending& each : pending) each.afterPredecessors = pending.size();
  }
  return pending;
}

}  // namespace

// The order of the commands is mostly ignored, which can only keep more of them.
UnseenWork::UnseenWork(const std::vector<Ring*>& rings) {
  Graphs replayed;
  const std::vector<Pending> pending = listPending(rings, replayed);
  std::vector<size_t> unvisited;
  std::vector<bool> isSeen(pending.size());
  const auto see = [&](size_t index) {
    if (!isSeen[index]) unvisited.push_back(index);
    isSeen[index] = true;
  };

  std::unordered_multimap<PoisonWord, size_t> writers;
  for (size_t index = 0; index < pending.size(); index++) {
    if (hasOtherEffects(*pending[index].command)) see(index);
    forEachOperand(*pending[index].command, [&](PoisonWord poisonWord, bool isWritten) {
      if (isWritten) writers.emplace(poisonWord, index);
      if (isWritten && isShared(poisonWord)) see(index);
    });
  }

  // Whatever a seen command uses is seen, and so is every command that writes that.
  for (size_t seenPrefix = 0; !unvisited.empty();) {
    const auto [command, afterPredecessors] = pending[unvisited.back()];
    unvisited.pop_back();
    while (mayReadAnything(*command) && seenPrefix < afterPredecessors) see(seenPrefix++);
    forEachOperand(*command, [&](PoisonWord poisonWord, bool isWritten) {
      if ((poisonWord == kHostMemory && isWritten) || !seen_.insert(poisonWord).second) return;
      const auto [first, last] = writers.equal_range(poisonWord);
      for (auto each = first; each != last; ++each) see(each->second);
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
