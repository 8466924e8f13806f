#include <mutex>

#include "whorl/pipeline/pipeline.cuh"
#include "whorl/sequence/align/finder.hpp"

namespace whorl::align {
namespace {
class GpuFinder final : public Finder {
 public:
  GpuFinder(Gpu& gpu, const Index& index, pipeline::Topology topology)
      : gpu_(gpu),
        index_(index),
        reference_(to_gpu(gpu, index.parts().reference.words)),
        blocks_(to_gpu(gpu, index.parts().blocks)),
        milestones_(to_gpu(gpu, index.parts().milestones)),
        samples_(to_gpu(gpu, index.parts().samples)),
        jumps_(to_gpu(gpu, index.parts().jumps)),
        tables_(gpu, 1),
        appetite_(gpu.free_bytes() / 64),
        pipeline_(gpu, hit_graph(tables_.data()), topology) {}

  [[nodiscard]] std::size_t appetite() const override { return appetite_; }

  Found find(const PackedReads& packed, std::span<const Anchor> anchors,
             std::vector<pipeline::StageFigures>& figures) override {
    const std::scoped_lock turn(turn_);
    gpu_.serve_this_thread();
    const auto reads = to_gpu(gpu_, packed.reads);
    const auto words = to_gpu(gpu_, packed.words);
    const auto starts = to_gpu(gpu_, anchors);
    Tables tables = tables_of(index_, packed);
    tables.bwt.blocks = blocks_.data();
    tables.bwt.milestones = milestones_.data();
    tables.bwt.samples = samples_.data();
    tables.bwt.jumps = jumps_.data();
    tables.reference = reference_.data();
    tables.reads = reads.data();
    tables.words = words.data();
    tables.anchors = starts.data();
    gpu_.upload(std::as_bytes(std::span(&tables, 1)), tables_.data());
    return run(pipeline_, anchors.size(), figures);
  }

 private:
  Gpu& gpu_;
  const Index& index_;
  GpuBuffer<std::uint64_t> reference_;
  GpuBuffer<RowBlock> blocks_;
  GpuBuffer<Milestone> milestones_;
  GpuBuffer<std::uint32_t> samples_;
  GpuBuffer<std::uint64_t> jumps_;
  GpuBuffer<Tables> tables_;
  std::size_t appetite_;
  pipeline::GpuPipeline<HitGraph> pipeline_;
  std::mutex turn_;
};
}  // namespace

std::unique_ptr<Finder> make_gpu_finder(Gpu& gpu, const Index& index, pipeline::Topology topology) {
  gpu.require_room(index.bytes(), "the index");
  return std::make_unique<GpuFinder>(gpu, index, topology);
}
}  // namespace whorl::align
