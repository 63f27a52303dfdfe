#include "hsa/agents.h"

#include <algorithm>
#include <array>
#include <optional>

namespace offload::hsa {
namespace {

template <class Handle>
Result collect(Handle handle, void* list) {
  static_cast<std::vector<Handle>*>(list)->push_back(handle);
  return kSuccess;
}

// `Value` must be exactly as wide as the attribute.
template <class Value>
Value get(const Rocr& rocr, Agent agent, AgentInfo attribute) {
  Value value{};
  rocr.check(rocr.hsa_agent_get_info(agent, attribute, &value), "describe a device");
  return value;
}

template <class Value>
Value get(const Rocr& rocr, Pool pool, PoolInfo attribute) {
  Value value{};
  rocr.check(rocr.hsa_amd_memory_pool_get_info(pool, attribute, &value), "describe memory");
  return value;
}

// The number and the order of pools differ between releases.
std::optional<Pool> findPool(const Rocr& rocr, Agent agent, uint32_t segment, uint32_t with = 0,
                             uint32_t without = 0) {
  std::vector<Pool> pools;
  rocr.check(rocr.hsa_amd_agent_iterate_memory_pools(agent, collect<Pool>, &pools), "list memory");
  for (const Pool pool : pools) {
    if (get<uint32_t>(rocr, pool, PoolInfo::Segment) != segment) continue;
    if (segment != kGlobalSegment) return pool;
    const auto flags = get<uint32_t>(rocr, pool, PoolInfo::Flags);
    if ((flags & (with | without)) == with && get<bool>(rocr, pool, PoolInfo::AllocationAllowed)) {
      return pool;
    }
  }
  return std::nullopt;
}

std::string nameOf(const Rocr& rocr, Agent agent, AgentInfo attribute) {
  return get<std::array<char, 65>>(rocr, agent, attribute).data();
}

void addGpu(const Rocr& rocr, Agent agent, Agents& agents) {
  const auto memory = findPool(rocr, agent, kGlobalSegment, kCoarseGrainedFlag);
  const auto shared = findPool(rocr, agent, kGroupSegment);
  if (!memory || !shared) return;
  DeviceInfo info;
  info.architecture = nameOf(rocr, agent, AgentInfo::Name);
  info.name = nameOf(rocr, agent, AgentInfo::ProductName);
  if (info.name.empty()) info.name = "AMD " + info.architecture;
  info.totalMemory = get<size_t>(rocr, *memory, PoolInfo::Size);
  info.multiprocessors = get<uint32_t>(rocr, agent, AgentInfo::ComputeUnits);
  info.warpSize = get<uint32_t>(rocr, agent, AgentInfo::WavefrontSize);
  info.maxThreadsPerBlock = get<uint32_t>(rocr, agent, AgentInfo::WorkgroupMaxSize);
  info.maxSharedBytes = get<size_t>(rocr, *shared, PoolInfo::Size);
  const auto block = get<std::array<uint16_t, 3>>(rocr, agent, AgentInfo::WorkgroupMaxDim);
  // CUDA's limits, so that a shape that works here works everywhere.
  info.maxBlock = {block[0], block[1], std::min<uint32_t>(block[2], 64)};
  info.maxGrid = {INT32_MAX, UINT16_MAX, UINT16_MAX};
  agents.gpus.push_back({agent, *memory, info});
}

bool useCpu(const Rocr& rocr, Agent agent, Agents& agents) {
  const auto arguments = findPool(rocr, agent, kGlobalSegment, kArgumentsFlag);
  if (!arguments) return false;
  agents.cpu = agent;
  agents.argumentMemory = *arguments;
  // Argument memory is fine-grained too, but the GPU does not cache it.
  agents.pinnedMemory =
      findPool(rocr, agent, kGlobalSegment, kFineGrainedFlag, kArgumentsFlag).value_or(*arguments);
  return true;
}

}  // namespace

Agents findAgents(const Rocr& rocr) {
  std::vector<Agent> all;
  rocr.check(rocr.hsa_iterate_agents(collect<Agent>, &all), "list the devices");
  Agents agents;
  bool hasCpu = false;
  for (const Agent agent : all) {
    const auto type = get<uint32_t>(rocr, agent, AgentInfo::Device);
    if (type == kGpuDevice) addGpu(rocr, agent, agents);
    if (type == kCpuDevice && !hasCpu) hasCpu = useCpu(rocr, agent, agents);
  }
  if (agents.gpus.empty()) throw Error(Status::NoDevice, "ROCr shows no GPU.");
  if (!hasCpu) throw Error(Status::NoDevice, "ROCr shows no host memory for kernel arguments.");
  return agents;
}

}  // namespace offload::hsa
