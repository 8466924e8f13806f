#pragma once
#include "whorl/sequence/align/packed_reads.hpp"

namespace whorl::align {
/// Both are in the order of the anchors.
using Found = std::tuple<std::vector<Hit>, std::vector<Seed>>;

/// Of a pipeline that has done nothing yet.
[[nodiscard]] std::vector<pipeline::StageFigures> no_figures();

/// The pipeline on some device.
class Finder {
 public:
  Finder() = default;
  Finder(const Finder&) = delete;
  Finder& operator=(const Finder&) = delete;
  virtual ~Finder() = default;

  /// How many bases of reads it should get at a time.
  [[nodiscard]] virtual std::size_t appetite() const = 0;
  /// Adds what the stages have done to `figures`.
  virtual Found find(const PackedReads& packed, std::span<const Anchor> anchors,
                     std::vector<pipeline::StageFigures>& figures) = 0;

 protected:
  template <class Pipeline>
  static Found run(Pipeline& pipeline, std::size_t anchors,
                   std::vector<pipeline::StageFigures>& figures) {
    const std::vector before = pipeline.plan().figures();
    Found found = pipeline.run({0, anchors});
    for (std::size_t stage = 0; stage < before.size(); ++stage)
      figures[stage].add(pipeline.plan().figures()[stage], before[stage]);
    return found;
  }
};

/// For one thread.
[[nodiscard]] std::unique_ptr<Finder> make_finder(const Index& index, pipeline::Topology topology);
/// For all threads, which take turns. The whole index must fit the GPU.
[[nodiscard]] std::unique_ptr<Finder> make_gpu_finder(Gpu& gpu, const Index& index,
                                                      pipeline::Topology topology);
}  // namespace whorl::align
