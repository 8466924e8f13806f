#include "whorl/pipeline/pipeline.cuh"
#include "whorl/sequence/search/seeder.hpp"

namespace whorl::search {
namespace {
class GpuSeeder final : public Seeder {
 public:
  GpuSeeder(Gpu& gpu, const Batch& batch, pipeline::Topology topology)
      : Seeder(batch),
        gpu_(gpu),
        query_(to_gpu(gpu, batch.query)),
        subject_(gpu, subject().size()),
        filled_(to_gpu(gpu, batch.filled)),
        starts_(to_gpu(gpu, batch.starts)),
        places_(to_gpu(gpu, batch.places)),
        fours_(to_gpu(gpu, batch.fours)),
        blurred_(to_gpu(gpu, batch.blurred)),
        pipeline_(gpu, seed_graph(on_gpu(batch.numbers)), topology) {}

  [[nodiscard]] const pipeline::Plan& plan() const override { return pipeline_.plan(); }

 private:
  [[nodiscard]] Tables on_gpu(const Tables& numbers) const {
    return {numbers.shape,  numbers.match,   numbers.drop,   numbers.trigger,
            query_.data(),  subject_.data(), filled_.data(), starts_.data(),
            places_.data(), fours_.data(),   blurred_.data()};
  }

  std::vector<Seed> scan(std::span<const std::uint64_t> words, std::size_t blocks) override {
    gpu_.upload(std::as_bytes(words), subject_.data());
    return std::get<0>(pipeline_.run({0, blocks}));
  }

  Gpu& gpu_;
  GpuBuffer<std::uint64_t> query_;
  GpuBuffer<std::uint64_t> subject_;
  GpuBuffer<std::uint32_t> filled_;
  GpuBuffer<std::uint32_t> starts_;
  GpuBuffer<std::uint32_t> places_;
  GpuBuffer<FourScores> fours_;
  GpuBuffer<std::uint8_t> blurred_;
  pipeline::GpuPipeline<SeedGraph> pipeline_;
};
}  // namespace

std::unique_ptr<Seeder> make_gpu_seeder(Gpu& gpu, const Batch& batch, pipeline::Topology topology) {
  return std::make_unique<GpuSeeder>(gpu, batch, topology);
}
}  // namespace whorl::search
