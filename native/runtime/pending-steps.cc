#include "runtime/pending-steps.h"

#include "runtime/graphs.h"
#include "runtime/poison.h"

namespace offload {

void forEachPendingStep(const Ring& ring, Graphs& replayed,
                        const std::function<void(const Command&)>& visit) {
  ring.forEachPending([&](const Command& command, Position) {
    const bool isReplay = command.opcode() == Opcode::Replay;
    const auto graph = isReplay ? graphs::find(command.as<ReplayCommand>()) : nullptr;
    if (!graph || !replayed.insert(graph).second) return visit(command);
    for (const Command* step : graph->steps()) visit(*step);
  });
}

std::optional<std::set<PoisonWord>> outputsOfPending(const Ring& ring) {
  Graphs replayed;
  std::set<PoisonWord> outputs;
  bool hasPeer = false;
  forEachPendingStep(ring, replayed, [&](const Command& command) {
    hasPeer = hasPeer || command.opcode() == Opcode::PeerCopy || command.has(Flag::Relayed);
    forEachBlock(command, [&](PoisonWord poisonWord, bool isWritten) {
      if (isWritten && poisonWord != 0) outputs.insert(poisonWord);
    });
  });
  return hasPeer ? std::nullopt : std::optional(outputs);
}

}  // namespace offload
