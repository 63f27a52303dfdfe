#include "cuda/primary-context.h"

#include <atomic>

namespace offload::cuda {
namespace {

std::atomic<uint64_t> lastSerial{0};
thread_local uint64_t boundSerial = 0;

}  // namespace

PrimaryContext::PrimaryContext(const Driver& driver, DeviceHandle device)
    : driver_(driver), device_(device), serial_(++lastSerial) {
  driver_.check(driver_.cuDevicePrimaryCtxRetain(&handle_, device_), "start the device");
}

PrimaryContext::~PrimaryContext() { driver_.cuDevicePrimaryCtxRelease_v2(device_); }

void PrimaryContext::bind() const {
  if (boundSerial == serial_) return;
  driver_.check(driver_.cuCtxSetCurrent(handle_), "select the device");
  boundSerial = serial_;
}

PrimaryContext::Scope::Scope(const PrimaryContext& context) : driver_(context.driver_) {
  driver_.check(driver_.cuCtxPushCurrent_v2(context.handle_), "select the device");
}

PrimaryContext::Scope::~Scope() {
  ContextHandle popped = nullptr;
  driver_.cuCtxPopCurrent_v2(&popped);
}

}  // namespace offload::cuda
