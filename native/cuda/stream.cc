#include "cuda/stream.h"

#include <utility>

#include "cuda/engine.h"
#include "cuda/module.h"
#include "cuda/stream-clock.h"
#include "staging/transfers.h"

namespace offload::cuda {
namespace {

class CudaStream final : public Stream {
 public:
  CudaStream(const PrimaryContext& context, uint64_t maxPitch, const ManagedRanges& managed,
             std::shared_ptr<staging::BufferPool> pool)
      : context_(context),
        driver_(context.driver()),
        managed_(managed),
        engine_(context, maxPitch),
        clock_(context),
        transfers_(engine_, std::move(pool)) {}

  // Destroying a driver stream does not stop its copies, which may be using the staging buffers.
  ~CudaStream() override {
    if (!transfers_.holdsBuffers()) return;
    context_.cleanUp([&] { driver_.cuStreamSynchronize(engine_.handle()); });
  }

  bool immediate() const override { return false; }

  void upload(const Transfer& transfer) override { start(staging::Direction::Upload, transfer); }

  void download(const Transfer& transfer) override {
    start(staging::Direction::Download, transfer);
  }

  void copy(Address target, Address source, uint64_t bytes) override {
    driver_.check(driver_.cuMemcpyDtoDAsync_v2(target, source, bytes, enter()), "copy");
  }

  void fill(Address target, uint64_t bytes, uint32_t pattern, uint32_t width) override {
    const StreamHandle stream = enter();
    const size_t count = bytes / width;
    Result result = kSuccess;
    if (width == 1) {
      result = driver_.cuMemsetD8Async(target, static_cast<uint8_t>(pattern), count, stream);
    } else if (width == 2) {
      result = driver_.cuMemsetD16Async(target, static_cast<uint16_t>(pattern), count, stream);
    } else {
      result = driver_.cuMemsetD32Async(target, pattern, count, stream);
    }
    driver_.check(result, "fill");
  }

  void launch(const Launch& launch) override {
    const StreamHandle stream = enter();
    auto& function = static_cast<CudaFunction&>(*launch.function);
    function.allowSharedBytes(launch.sharedBytes);
    // One buffer with its size, so the driver never reads past the arguments that we have.
    size_t bytes = launch.argumentBytes;
    void* extra[] = {reinterpret_cast<void*>(kLaunchBuffer),
                     const_cast<std::byte*>(launch.arguments),
                     reinterpret_cast<void*>(kLaunchBufferSize), &bytes, nullptr};
    const Dim3& grid = launch.grid;
    const Dim3& block = launch.block;
    driver_.check(driver_.cuLaunchKernel(function.handle(), grid[0], grid[1], grid[2], block[0],
                                         block[1], block[2], launch.sharedBytes, stream, nullptr,
                                         bytes == 0 ? nullptr : extra),
                  "launch a kernel");
  }

  void synchronize() override {
    finishing([&] {
      enter();
      transfers_.finish();
    });
  }

  double timestamp() override {
    finishing([&] {
      clock_.mark(enter());
      transfers_.finish();
    });
    return clock_.read(engine_.handle());
  }

 private:
  StreamHandle enter() {
    context_.bind();
    return engine_.handle();
  }

  void start(staging::Direction direction, Transfer transfer) {
    enter();
    transfer.pinned = transfer.pinned || managed_.contains(transfer.host);
    transfers_.start(direction, transfer);
  }

  // The caller lets go of its host memory after a wait, even one that failed.
  template <class Wait>
  void finishing(const Wait& wait) {
    try {
      wait();
    } catch (...) {
      transfers_.abandonDownloads();
      context_.cleanUp([&] { driver_.cuStreamSynchronize(engine_.handle()); });
      throw;
    }
  }

  const PrimaryContext& context_;
  const Driver& driver_;
  const ManagedRanges& managed_;
  CudaEngine engine_;
  StreamClock clock_;
  staging::Transfers transfers_;
};

}  // namespace

std::unique_ptr<Stream> createStream(const PrimaryContext& context, uint64_t maxPitch,
                                     const ManagedRanges& managed,
                                     std::shared_ptr<staging::BufferPool> pool) {
  return std::make_unique<CudaStream>(context, maxPitch, managed, std::move(pool));
}

}  // namespace offload::cuda
