#include "cpu/stream.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "check/allocations.h"
#include "clock.h"
#include "cpu/checked-launch.h"
#include "cpu/kernel.h"
#include "platform/streaming-copy.h"
#include "thread-pool.h"

namespace offload::cpu {
namespace {

// A smaller piece would be copied before a sleeping thread could wake to take it.
constexpr uint64_t kPieceBytes = uint64_t{512} << 10;
constexpr uint64_t kLineBytes = 64;
// A copy this long does not fit in the caches, so it bypasses them.
constexpr uint64_t kStreamedBytes = uint64_t{64} << 20;

// Calls body(first, count) over `count` items of `itemBytes` each, on several cores if that pays.
template <class Body>
void spread(uint64_t count, uint64_t itemBytes, const Body& body) {
  if (count * itemBytes < 2 * kPieceBytes) {
    body(0, count);
    return;
  }
  // Each core gets one piece, since memcpy is fastest on large ranges.
  const uint64_t share = (count + coreCount() - 1) / coreCount();
  parallelFor(count, {std::max(share, kPieceBytes / itemBytes)}, body);
}

void copyRows(std::byte* target, const std::byte* source, uint64_t bytes, uint64_t rows = 1,
              uint64_t pitch = 0) {
  if (rows == 1) {
    spread(bytes, 1, [=](uint64_t first, uint64_t count) {
      if (bytes < kStreamedBytes) {
        std::memcpy(target + first, source + first, count);
      } else {
        platform::streamingCopy(target + first, source + first, count);
      }
    });
    return;
  }
  spread(rows, std::max(bytes, kLineBytes), [=](uint64_t first, uint64_t count) {
    for (uint64_t row = first; row < first + count; row++) {
      std::memcpy(target + row * pitch, source + row * pitch, bytes);
    }
  });
}

// `word` is the pattern, repeated to fill 32 bits.
void fillWords(std::byte* target, uint64_t bytes, uint32_t word) {
  if (word == (word & 0xff) * 0x01010101U) {
    std::memset(target, static_cast<int>(word & 0xff), bytes);
    return;
  }
  std::array<uint32_t, kLineBytes / sizeof word> line{};
  line.fill(word);
  for (; bytes >= kLineBytes; bytes -= kLineBytes, target += kLineBytes) {
    std::memcpy(target, line.data(), kLineBytes);
  }
  std::memcpy(target, line.data(), bytes);
}

class CpuStream final : public Stream {
 public:
  explicit CpuStream(bool isChecked) : isChecked_(isChecked) {}

  bool immediate() const override { return true; }

  void upload(const Transfer& transfer) override {
    const HostAccess::Use use(transfer.access);
    use.require();
    copyRows(toPointer(transfer.device), transfer.host, transfer.bytes, transfer.rows,
             transfer.pitch);
    if (isChecked_) {
      check::allocations::noteWrite(transfer.device, transfer.bytes, transfer.rows, transfer.pitch);
    }
  }

  void download(const Transfer& transfer) override {
    const HostAccess::Use use(transfer.access);
    use.require();
    copyRows(transfer.host, toPointer(transfer.device), transfer.bytes, transfer.rows,
             transfer.pitch);
  }

  void copy(Address target, Address source, uint64_t bytes) override {
    copyRows(toPointer(target), toPointer(source), bytes);
    if (isChecked_) check::allocations::noteCopy(target, source, bytes);
  }

  void fill(Address target, uint64_t bytes, uint32_t pattern, uint32_t width) override {
    uint32_t word = pattern;
    if (width == 1) word = (pattern & 0xff) * 0x01010101U;
    if (width == 2) word = (pattern & 0xffff) * 0x00010001U;
    spread(bytes / width, width, [=](uint64_t first, uint64_t count) {
      fillWords(toPointer(target + first * width), count * width, word);
    });
    if (isChecked_) check::allocations::noteWrite(target, bytes);
  }

  void launch(const Launch& launch) override {
    Kernel& kernel = *static_cast<Kernel*>(launch.function);
    if (kernel.info().isChecked) {
      launchChecked(kernel, launch, std::exchange(ticket_, nullptr).get(), isChecked_);
    } else {
      if (isChecked_) check::allocations::noteUncheckedKernel();
      kernel.launch(launch);
    }
  }

  void useTicket(int32_t ticket) override { ticket_ = check::tickets::claim(ticket); }

  std::shared_ptr<Marker> mark(Timed /*timed*/, OnComplete onComplete) override {
    const double now = hostMilliseconds();
    onComplete({std::nullopt, {now, now}, std::nullopt});
    return nullptr;
  }

 private:
  bool isChecked_;
  std::shared_ptr<check::Ticket> ticket_;
};

}  // namespace

std::unique_ptr<Stream> createStream(bool isChecked) {
  return std::make_unique<CpuStream>(isChecked);
}

}  // namespace offload::cpu
