// A hardware queue: a ring, a doorbell, and a thread that does what the ring says.
#pragma once

#include <linux/kfd_ioctl.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>

#include "driver/machine.h"

namespace stand_in::kfd {

struct Queue {
  uint32_t gpu;
  char* ring;
  uint64_t ringBytes;
  uint64_t* readIndex;
  uint64_t* doorbell;
  std::atomic<bool> isDestroyed{false};
  std::thread thread{};

  int64_t rung() const { return static_cast<int64_t>(__atomic_load_n(doorbell, __ATOMIC_ACQUIRE)); }

  // Throws Halt if the queue is destroyed first.
  void waitUntil(const std::function<bool()>& holds) const;
};

// Doorbells and signals are plain memory, so queues poll them. This spares them the delay.
extern "C" __attribute__((visibility("default"))) void wakeStandInQueues();

void createQueue(kfd_ioctl_create_queue_args& request);
void destroyQueue(uint32_t id);

// Each does the next packet, once there is one.
void stepComputeQueue(Queue& queue);
void stepCopyQueue(Queue& queue);

}  // namespace stand_in::kfd
