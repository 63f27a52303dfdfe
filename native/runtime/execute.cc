#include "runtime/execute.h"

#include <cstdlib>
#include <cstring>

#include "runtime/device.h"
#include "runtime/graphs.h"
#include "runtime/poison.h"

namespace offload {
namespace {

uint64_t whole(double value) { return static_cast<uint64_t>(value); }

std::byte* hostOf(const TransferCommand& command) {
  return reinterpret_cast<std::byte*>(whole(command.host));
}

static_assert(layouts::kRelayBytes == sizeof(failures::Id));

// The poison word that the two halves of a copy through the host share.
std::byte* relayOf(const TransferCommand& command) {
  return hostOf(command) + whole(command.bytes);
}

failures::Id relayedFailure(const TransferCommand& command, HostAccess& access) {
  const HostAccess::Use use(&access);
  use.require();
  failures::Id failure = 0;
  std::memcpy(&failure, relayOf(command), sizeof failure);
  return failure;
}

failures::Id transfer(const TransferCommand& command, Stream& stream, HostAccess& access) {
  const bool upload = command.opcode() == Opcode::Upload;
  failures::Id inherited = command.has(Flag::Relayed) ? relayedFailure(command, access) : 0;
  if (inherited == 0 && !upload) inherited = poisonOf(command.poisonWord);
  if (inherited != 0) return inherited;

  if (command.has(Flag::Overwrites)) setPoison(command.poisonWord, 0);
  if (command.bytes == 0) return 0;
  const Transfer transfer{whole(command.device),          hostOf(command),
                          whole(command.bytes),           whole(command.rows),
                          whole(command.pitch),           command.has(Flag::Pinned),
                          command.has(Flag::WorkerOwned), &access};
  if (upload) {
    stream.upload(transfer);
  } else {
    stream.download(transfer);
  }
  return 0;
}

failures::Id copy(const CopyCommand& command, Stream& stream) {
  if (const failures::Id inherited = poisonOf(command.sourcePoisonWord)) return inherited;
  if (command.has(Flag::Overwrites)) setPoison(command.targetPoisonWord, 0);
  stream.copy(whole(command.target), whole(command.source), whole(command.bytes));
  return 0;
}

failures::Id copyWithPeer(const PeerCopyCommand& command, Stream& stream) {
  Device& peer = Device::at(command.peer);
  if (const failures::Id lost = peer.lost()) return lost;
  if (const failures::Id inherited = poisonOf(command.sourcePoisonWord)) return inherited;
  if (command.has(Flag::Overwrites)) setPoison(command.targetPoisonWord, 0);
  // One of the peer's queues waits for this command, so the peer cannot shut down before it is
  // done.
  stream.copyWithPeer({whole(command.target), whole(command.source), whole(command.bytes),
                       peer.context().get(), command.peerIsTarget != 0});
  return 0;
}

failures::Id fill(const FillCommand& command, Stream& stream) {
  if (command.has(Flag::Overwrites)) setPoison(command.poisonWord, 0);
  if (command.bytes == 0) return 0;
  stream.fill(whole(command.target), whole(command.bytes), command.pattern, command.width);
  return 0;
}

Launch launchOf(const LaunchCommand& command) {
  const LaunchGeometry& geometry = command.geometry;
  Launch launch{reinterpret_cast<Function*>(whole(command.function)),
                geometry.grid,
                geometry.block,
                geometry.sharedBytes,
                command.arguments(),
                command.argumentBytes};
  if (command.offsets != 0) {
    const auto& table = heap::at<OffsetTable>(command.offsets);
    launch.offsets = table.offsets();
    launch.parameterCount = table.count;
  }
  return launch;
}

failures::Id launch(const LaunchCommand& command, Stream& stream,
                    const CancellationPoint* cancellation) {
  for (uint32_t i = 0; i < command.blockCount; i++) {
    if (const failures::Id inherited = poisonOf(std::abs(command.poisonWords()[i])))
      return inherited;
  }
  Launch launch = launchOf(command);
  launch.cancellation = cancellation;
  stream.launch(launch);
  return 0;
}

}  // namespace

GraphNode nodeOf(const Command& step) {
  if (step.opcode() == Opcode::Launch) return launchOf(step.as<LaunchCommand>());
  if (step.opcode() == Opcode::Fill) {
    const auto& fill = step.as<FillCommand>();
    return Fill{whole(fill.target), whole(fill.bytes), fill.pattern, fill.width};
  }
  const auto& copy = step.as<CopyCommand>();
  return DeviceCopy{whole(copy.target), whole(copy.source), whole(copy.bytes)};
}

failures::Id execute(const Command& command, Stream& stream, HostAccess& access,
                     const CancellationPoint* cancellation) {
  switch (command.opcode()) {
    case Opcode::Upload:
    case Opcode::Download:
      return transfer(command.as<TransferCommand>(), stream, access);
    case Opcode::Copy:
      return copy(command.as<CopyCommand>(), stream);
    case Opcode::PeerCopy:
      return copyWithPeer(command.as<PeerCopyCommand>(), stream);
    case Opcode::Fill:
      return fill(command.as<FillCommand>(), stream);
    case Opcode::Launch:
      return launch(command.as<LaunchCommand>(), stream, cancellation);
    case Opcode::Ticket:
      stream.useTicket(command.as<TicketCommand>().id);
      return 0;
    default:
      return 0;
  }
}

void cancel(const TransferCommand& command) {
  if (command.opcode() != Opcode::Upload) return;
  const Error error(Status::StaleHandle,
                    "This data was never uploaded: the thread that queued the upload ended while "
                    "earlier work still held it up. Upload it again.");
  setPoison(command.poisonWord, failures::add(error));
}

void poisonOutputs(const Command& command, failures::Id failure) {
  if (command.opcode() == Opcode::Replay) {
    const auto graph = graphs::find(command.as<ReplayCommand>());
    for (const Command* step : graph->steps()) poisonOutputs(*step, failure);
  }
  forEachBlock(command, [&](PoisonWord poisonWord, bool isWritten) {
    if (isWritten) setPoison(poisonWord, failure);
  });
  if (command.has(Flag::Relayed)) {
    std::memcpy(relayOf(command.as<TransferCommand>()), &failure, sizeof failure);
  }
}

}  // namespace offload
