#include "cuda/event.h"

namespace offload::cuda {

Event::~Event() {
  if (handle_ != nullptr) context_.cleanUp([&] { context_.driver().cuEventDestroy_v2(handle_); });
}

void Event::record(StreamHandle stream) {
  const Driver& driver = context_.driver();
  if (handle_ == nullptr) {
    const unsigned flags = kEventBlockingSync | (timed_ == Timed::Yes ? 0 : kEventDisableTiming);
    EventHandle created = nullptr;
    driver.check(driver.cuEventCreate(&created, flags), "create an event");
    handle_ = created;
  }
  driver.check(driver.cuEventRecord(handle_, stream), "record an event");
}

void Event::wait() const {
  if (pollBriefly([&] { return context_.driver().cuEventQuery(handle_); }) != kSuccess) {
    sleepUntilDone();
  }
}

void Event::sleepUntilDone() const {
  const Driver& driver = context_.driver();
  driver.check(driver.cuEventSynchronize(handle_), "wait for the device");
}

double Event::millisecondsSince(const Event& start) const {
  const Driver& driver = context_.driver();
  float elapsed = 0;
  driver.check(driver.cuEventElapsedTime(&elapsed, start.handle_, handle_), "time an event");
  return elapsed;
}

}  // namespace offload::cuda
