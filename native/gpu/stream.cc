#include "gpu/stream.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "gpu/buffer-pool.h"
#include "gpu/host-clock.h"
#include "gpu/pending-downloads.h"
#include "gpu/pipeline.h"
#include "gpu/staging.h"

namespace offload::gpu {

struct StreamFactory::Shared {
  explicit Shared(Context& context) : buffers(context) {}

  BufferPool buffers;
  HostClock clock;
};

namespace {

constexpr uint64_t kFillSeedBytes = 64 << 10;

struct GpuMarker final : Marker {
  std::weak_ptr<StreamFactory::Shared> context;
  std::shared_ptr<StageEnd> end;
  PendingDownloads stagedDownloads;
  PendingDownloads directDownloads;
};

class GpuStream final : public Stream {
 public:
  GpuStream(std::shared_ptr<StreamFactory::Shared> shared, std::unique_ptr<Engine> engine)
      : shared_(std::move(shared)),
        engine_(std::move(engine)),
        pipeline_(*engine_, shared_->clock),
        staging_(*engine_, pipeline_, shared_->buffers) {}

  bool immediate() const override { return false; }
  void upload(const Transfer& transfer) override { start(Direction::Upload, transfer); }
  void download(const Transfer& transfer) override { start(Direction::Download, transfer); }

  void copy(Address target, Address source, uint64_t bytes) override {
    pipeline_.noteWork();
    engine_->copy(target, source, bytes);
  }

  void copyWithPeer(const PeerCopy& copy) override {
    pipeline_.noteWork();
    engine_->copyWithPeer(copy);
  }

  void fill(Address target, uint64_t bytes, uint32_t pattern, uint32_t width) override {
    pipeline_.noteWork();
    if (engine_->fill(target, bytes, pattern, width)) return;
    // The device has no fill, so this uploads the first bytes and doubles them with device copies.
    std::vector<std::byte> seed(std::min(bytes, kFillSeedBytes));
    for (size_t at = 0; at < seed.size(); at += width) std::memcpy(&seed[at], &pattern, width);
    staging_.start({Direction::Upload, target, seed.data(), seed.size()}, nullptr);
    for (uint64_t done = seed.size(); done < bytes; done *= 2) {
      copy(target + done, target, std::min(done, bytes - done));
    }
  }

  void launch(const Launch& launch) override {
    pipeline_.noteWork();
    lastUnbounded_ = pipeline_.openStage();
    engine_->launch(launch);
  }

  std::unique_ptr<ExecutableGraph> instantiate(const std::vector<GraphNode>& nodes) override {
    return engine_->instantiate(nodes);
  }

  void launchGraph(ExecutableGraph& graph) override {
    pipeline_.noteWork();
    lastUnbounded_ = pipeline_.openStage();
    engine_->launchGraph(graph);
  }

  std::shared_ptr<Marker> mark(Timed timed, OnComplete onComplete) override {
    stagedDownloads_.forgetComplete(pipeline_);
    directDownloads_.forgetComplete(pipeline_);
    // A timed event takes a turn in a hardware queue, which another stream's kernel may hold.
    if (timed == Timed::Yes) lastUnbounded_ = pipeline_.openStage();
    const auto marker = std::make_shared<GpuMarker>();
    marker->context = shared_;
    marker->stagedDownloads = stagedDownloads_;
    marker->directDownloads = directDownloads_;
    marker->end = pipeline_.close(timed, std::move(onComplete));
    return marker;
  }

  // A wait on the device is allowed only within one GPU. If another GPU faulted, its event might
  // never complete, and this GPU would hang.
  bool enqueueWait(const std::shared_ptr<Marker>& marker) override {
    const auto* other = dynamic_cast<const GpuMarker*>(marker.get());
    const bool isSameGpu = other != nullptr && !other->context.owner_before(shared_) &&
                           !shared_.owner_before(other->context);
    if (!isSameGpu || !pipeline_.enqueueWait(other->end)) return false;
    lastUnbounded_ = pipeline_.openStage();
    stagedDownloads_.addAll(other->stagedDownloads, pipeline_.openStage());
    directDownloads_.addAll(other->directDownloads, pipeline_.openStage());
    return true;
  }

  bool hasFailed() const override { return pipeline_.hasFailed(); }
  void recover() override { pipeline_.recover(); }

 private:
  void start(Direction direction, const Transfer& transfer) {
    Copy copy{direction,     transfer.device, transfer.host, transfer.bytes,
              transfer.rows, transfer.pitch,  transfer.pitch};
    if (transfer.pitch == transfer.bytes) copy.bytes *= std::exchange(copy.rows, 1);
    // Kernels write managed memory, so staging would touch it too early or too late.
    const bool isDirect = transfer.pinned || engine_->isManaged(transfer.host);
    waitForHostBytes(copy, isDirect);

    // A download is recorded even if starting it throws, since part of it may be under way.
    const auto noteDownload = [&] {
      if (direction == Direction::Upload) return;
      (isDirect ? directDownloads_ : stagedDownloads_).add(copy, pipeline_.openStage());
    };
    try {
      isDirect ? startDirect(copy, transfer) : staging_.start(copy, transfer.access);
    } catch (...) {
      noteDownload();
      throw;
    }
    noteDownload();
  }

  // A staged upload reads the host before its turn on the device, and a staged download writes the
  // host after its turn. So stream order is not enough for some pairs of copies, and the later one
  // waits here.
  void waitForHostBytes(const Copy& copy, bool isDirect) {
    const bool isUpload = copy.direction == Direction::Upload;
    if (isUpload || isDirect) pipeline_.waitFor(stagedDownloads_.lastOverlapping(copy));
    if (isUpload && !isDirect) pipeline_.waitFor(directDownloads_.lastOverlapping(copy));
  }

  void startDirect(const Copy& copy, const Transfer& transfer) {
    if (transfer.workerOwned) {
      // A submitted copy cannot be cancelled, and its worker cannot end until it is done. So it
      // must not be submitted behind a kernel, which may never end.
      pipeline_.waitFor(lastUnbounded_);
      auto use = std::make_shared<HostAccess::Use>(transfer.access);
      use->require();
      pipeline_.hold(std::move(use));
    }
    pipeline_.noteWork();
    engine_->start(copy);
  }

  const std::shared_ptr<StreamFactory::Shared> shared_;
  const std::unique_ptr<Engine> engine_;
  Pipeline pipeline_;
  Staging staging_;
  // These include the downloads of the streams that this one has waited for.
  PendingDownloads stagedDownloads_;
  PendingDownloads directDownloads_;
  StageNumber lastUnbounded_ = 0;  // the last stage that a kernel may hold up
};

}  // namespace

std::unique_ptr<Stream> StreamFactory::create(Context& context, std::unique_ptr<Engine> engine) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Shared> shared = shared_.lock();
  if (!shared) shared_ = shared = std::make_shared<Shared>(context);
  return std::make_unique<GpuStream>(std::move(shared), std::move(engine));
}

}  // namespace offload::gpu
