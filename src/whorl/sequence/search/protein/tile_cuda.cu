#include "whorl/pipeline/pipeline.cuh"
#include "whorl/sequence/search/protein/tile.hpp"

namespace whorl::search::protein {
namespace {
/// A thread follows each diagonal.
class GpuHitFinder final : public HitFinder {
 public:
  GpuHitFinder(Gpu& gpu, pipeline::Topology topology)
      : gpu_(gpu), tables_(gpu, 1), pipeline_(gpu, hit_graph(tables_.data()), topology) {}

  std::vector<Ungapped> find(const Tile& tile) override {
    std::vector<GpuBuffer<std::byte>> arrays;
    const Tables tables = tile.tables([&](auto array) {
      return reinterpret_cast<decltype(array.data())>(
          arrays.emplace_back(to_gpu(gpu_, std::as_bytes(array))).data());
    });
    gpu_.upload(std::as_bytes(std::span(&tables, 1)), tables_.data());
    return std::get<0>(pipeline_.run({0, tables.diagonals()}));
  }
  [[nodiscard]] const pipeline::Plan& plan() const override { return pipeline_.plan(); }

 private:
  Gpu& gpu_;
  GpuBuffer<Tables> tables_;
  pipeline::GpuPipeline<HitGraph> pipeline_;
};
}  // namespace

std::unique_ptr<HitFinder> make_gpu_hit_finder(Gpu& gpu, pipeline::Topology topology) {
  return std::make_unique<GpuHitFinder>(gpu, topology);
}
}  // namespace whorl::search::protein
