#include "whorl/sequence/search/seeder.hpp"

#include "whorl/pipeline/pipeline.hpp"

namespace whorl::search {
namespace {
class CpuSeeder final : public Seeder {
 public:
  CpuSeeder(const Batch& batch, pipeline::Topology topology)
      : Seeder(batch), pipeline_(seed_graph(batch.tables(subject().data())), topology, 256) {}

  [[nodiscard]] const pipeline::Plan& plan() const override { return pipeline_.plan(); }

 private:
  std::vector<Seed> scan(std::span<const std::uint64_t> /*words*/, std::size_t blocks) override {
    return std::get<0>(pipeline_.run({0, blocks}));
  }

  pipeline::Pipeline<SeedGraph> pipeline_;
};
}  // namespace

std::unique_ptr<Seeder> make_seeder(const Batch& batch, pipeline::Topology topology) {
  return std::make_unique<CpuSeeder>(batch, topology);
}
}  // namespace whorl::search
