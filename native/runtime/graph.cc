#include "runtime/graph.h"

#include <algorithm>
#include <set>
#include <utility>

#include "runtime/execute.h"
#include "runtime/poison.h"

namespace offload {

Graph::Graph(std::vector<std::byte> encoded) : encoded_(std::move(encoded)) {
  std::set<PoisonWord> blocks;
  for (size_t at = 0; at < encoded_.size(); at += steps_.back()->length * sizeof(int32_t)) {
    const Command& step = *steps_.emplace_back(reinterpret_cast<const Command*>(&encoded_[at]));
    hasCopies_ = hasCopies_ || step.opcode() != Opcode::Launch;
    forEachBlock(step, [&](PoisonWord poisonWord, bool) { blocks.insert(poisonWord); });
  }
  poisonWords_.assign(blocks.begin(), blocks.end());
}

bool Graph::tryLaunch(Stream& stream, const Event& replay) {
  // Poison skips some steps and is cleared by others, and a driver's graph can do neither.
  if (stream.immediate() || std::any_of(poisonWords_.begin(), poisonWords_.end(), poisonOf)) {
    return false;
  }
  ExecutableGraph* executable = claimIdle(replay);
  if (executable == nullptr) executable = instantiate(stream, replay);
  if (executable == nullptr) return false;
  stream.launchGraph(*executable);
  return true;
}

void Graph::dropExecutables() {
  const std::lock_guard lock(mutex_);
  executables_.clear();
}

// A driver runs the launches of one executable in turn, which would tie two queues together. So a
// queue takes only one that no other queue is using.
ExecutableGraph* Graph::claimIdle(const Event& replay) {
  const std::lock_guard lock(mutex_);
  for (auto& [graph, last] : executables_) {
    if (last.ring != replay.ring && last.ring->isPending(last.position)) continue;
    last = replay;
    return graph.get();
  }
  return nullptr;
}

ExecutableGraph* Graph::instantiate(Stream& stream, const Event& replay) {
  std::unique_lock lock(mutex_);
  if (isRefused_) return nullptr;
  lock.unlock();

  std::vector<GraphNode> nodes;
  nodes.reserve(steps_.size());
  for (const Command* step : steps_) nodes.push_back(nodeOf(*step));
  std::unique_ptr<ExecutableGraph> graph;
  try {
    graph = stream.instantiate(nodes);
  } catch (const Error& error) {
    // The steps give the same result one by one, and a step that is at fault then says so itself.
    if (error.fatal()) throw;
  }

  lock.lock();
  isRefused_ = !graph;
  if (isRefused_) return nullptr;
  return executables_.emplace_back(Executable{std::move(graph), replay}).graph.get();
}

}  // namespace offload
