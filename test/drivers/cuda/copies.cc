// The driver's functions that copy and fill. There are none for the null stream.
#include <algorithm>
#include <cstring>

#include "cuda/memory.h"
#include "cuda/work.h"

namespace stand_in {
namespace {

struct Rows {
  char* start;
  size_t pitch;
};

char* pointer(Pointer address) { return reinterpret_cast<char*>(address); }

std::function<Result()> copying(Rows target, Rows source, size_t bytes, size_t rows) {
  return [=] {
    for (size_t row = 0; row < rows; row++) {
      std::memcpy(target.start + row * target.pitch, source.start + row * source.pitch, bytes);
    }
    return kSuccess;
  };
}

void transfer(const Call& call, StreamHandle handle, bool up, Rows device, Rows host, size_t bytes,
              size_t rows) {
  const auto stream = call.find<Stream>(handle);
  const size_t hostSpan = (rows - 1) * host.pitch + bytes;
  const auto block = deviceRange(call, reinterpret_cast<uintptr_t>(device.start),
                                 (rows - 1) * device.pitch + bytes);
  const auto pinned = hostRange(host.start, hostSpan);
  if (!up) {
    const uint64_t position =
        stream->add({"run:download", {block, pinned}, copying(host, device, bytes, rows)});
    if (!pinned) stream->wait(call.lock, position);
  } else if (pinned) {
    stream->add({"run:upload", {block, pinned}, copying(device, host, bytes, rows)});
  } else {
    // Pageable bytes are read during the call, and arrive in their turn.
    const auto staged = std::make_shared<std::string>(host.start, hostSpan);
    const auto copy = copying(device, {staged->data(), host.pitch}, bytes, rows);
    stream->add({"run:upload", {block}, [staged, copy] { return copy(); }});
  }
}

template <class Element>
Result fill(const char* name, Pointer target, Element value, size_t count, StreamHandle stream) {
  return inContext(name, [&](const Call& call) {
    call.find<Stream>(stream)->add(fillWork(call, target, value, sizeof value, count));
  });
}

}  // namespace

Stream::Work copyWork(const Call& call, Pointer target, Pointer source, size_t bytes) {
  if (target < source + bytes && source < target + bytes) refuse(kInvalidValue, "ranges overlap");
  return {"run:copy",
          {deviceRange(call, target, bytes), deviceRange(call, source, bytes)},
          copying({pointer(target), 0}, {pointer(source), 0}, bytes, 1)};
}

Stream::Work fillWork(const Call& call, Pointer target, unsigned value, unsigned elementBytes,
                      size_t count) {
  if (target % elementBytes != 0) refuse(kInvalidValue, "not aligned to its element");
  const auto run = [=] {
    if (elementBytes == 1) std::fill_n(reinterpret_cast<uint8_t*>(target), count, value);
    if (elementBytes == 2) std::fill_n(reinterpret_cast<uint16_t*>(target), count, value);
    if (elementBytes == 4) std::fill_n(reinterpret_cast<uint32_t*>(target), count, value);
    return kSuccess;
  };
  return {"run:fill", {deviceRange(call, target, count * elementBytes)}, run};
}

STAND_IN_EXPORT Result cuMemcpyHtoDAsync_v2(Pointer target, const void* source, size_t bytes,
                                            StreamHandle stream) {
  return inContext(__func__, [&](const Call& call) {
    char* host = static_cast<char*>(const_cast<void*>(source));
    transfer(call, stream, true, {pointer(target), 0}, {host, 0}, bytes, 1);
  });
}

STAND_IN_EXPORT Result cuMemcpyDtoHAsync_v2(void* target, Pointer source, size_t bytes,
                                            StreamHandle stream) {
  return inContext(__func__, [&](const Call& call) {
    transfer(call, stream, false, {pointer(source), 0}, {static_cast<char*>(target), 0}, bytes, 1);
  });
}

STAND_IN_EXPORT Result cuMemcpy2DAsync_v2(const Copy2D* copy, StreamHandle stream) {
  return inContext(__func__, [&](const Call& call) {
    const bool up = copy->source.type == MemoryType::Host;
    const Copy2D::Side& host = up ? copy->source : copy->target;
    const Copy2D::Side& device = up ? copy->target : copy->source;
    require(host.type == MemoryType::Host && device.type == MemoryType::Device);
    for (const auto* side : {&host, &device}) {
      require(side->x == 0 && side->y == 0, kNotSupported);
      if (side->pitch < copy->rowBytes || side->pitch > INT32_MAX) {
        refuse(kInvalidValue, "the pitch is out of range");
      }
    }
    transfer(call, stream, up, {pointer(device.device), device.pitch},
             {static_cast<char*>(host.host), host.pitch}, copy->rowBytes, copy->rows);
  });
}

STAND_IN_EXPORT Result cuMemcpyDtoDAsync_v2(Pointer target, Pointer source, size_t bytes,
                                            StreamHandle stream) {
  return inContext(__func__, [&](const Call& call) {
    call.find<Stream>(stream)->add(copyWork(call, target, source, bytes));
  });
}

STAND_IN_EXPORT Result cuMemcpyPeerAsync(Pointer target, ContextHandle targetContext,
                                         Pointer source, ContextHandle sourceContext, size_t bytes,
                                         StreamHandle stream) {
  Result peerFault = kSuccess;  // which does not stick to the caller's GPU
  const Result result = inContext(__func__, [&](const Call& call) {
    const Call to{call.lock, *reinterpret_cast<Gpu*>(targetContext)};
    const Call from{call.lock, *reinterpret_cast<Gpu*>(sourceContext)};
    peerFault = std::max(to.gpu.fault, from.gpu.fault);
    if (peerFault != kSuccess) return;
    // Without access both ways, the driver takes it through the host.
    const bool isDirect = to.gpu.reachesPeer && from.gpu.reachesPeer;
    call.find<Stream>(stream)->add(
        {isDirect ? "run:peer-copy" : "run:relayed-copy",
         {deviceRange(to, target, bytes), deviceRange(from, source, bytes)},
         copying({pointer(target), 0}, {pointer(source), 0}, bytes, 1)});
  });
  return result == kSuccess ? peerFault : result;
}

STAND_IN_EXPORT Result cuMemsetD8Async(Pointer target, unsigned char value, size_t count,
                                       StreamHandle stream) {
  return fill(__func__, target, value, count, stream);
}

STAND_IN_EXPORT Result cuMemsetD16Async(Pointer target, unsigned short value, size_t count,
                                        StreamHandle stream) {
  return fill(__func__, target, value, count, stream);
}

STAND_IN_EXPORT Result cuMemsetD32Async(Pointer target, unsigned value, size_t count,
                                        StreamHandle stream) {
  return fill(__func__, target, value, count, stream);
}

}  // namespace stand_in
