#include "whorl/sequence/align/finder.hpp"

#include "whorl/pipeline/pipeline.hpp"

namespace whorl::align {
namespace {
class CpuFinder final : public Finder {
 public:
  CpuFinder(const Index& index, pipeline::Topology topology)
      : index_(index), pipeline_(hit_graph(&tables_), topology, 512) {}

  [[nodiscard]] std::size_t appetite() const override { return 1 << 17; }

  Found find(const PackedReads& packed, std::span<const Anchor> anchors,
             std::vector<pipeline::StageFigures>& figures) override {
    tables_ = tables_of(index_, packed);
    tables_.anchors = anchors.data();
    return run(pipeline_, anchors.size(), figures);
  }

 private:
  const Index& index_;
  Tables tables_;
  pipeline::Pipeline<HitGraph> pipeline_;
};
}  // namespace

std::vector<pipeline::StageFigures> no_figures() {
  return pipeline::Plan(hit_graph(nullptr), pipeline::Topology::unified, 1).figures();
}

std::unique_ptr<Finder> make_finder(const Index& index, pipeline::Topology topology) {
  return std::make_unique<CpuFinder>(index, topology);
}
}  // namespace whorl::align
