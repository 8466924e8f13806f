#pragma once
#include "whorl/sequence/align/bands.hpp"
#include "whorl/sequence/align/describer.hpp"

namespace whorl::align {
/// One thread's way from reads to alignments. Each step takes many reads before the next begins.
class Mapper {
 public:
  /// Without a `pairing`, each read is on its own.
  Mapper(const Index& index, const Options& options, std::shared_ptr<Finder> finder,
         const Pairing* pairing);

  /// Adds what the pipeline has done to `figures`.
  [[nodiscard]] Describer map(const Reads& batch, std::vector<pipeline::StageFigures>& figures);

 private:
  void find_places(const Reads& batch, Range some, std::vector<pipeline::StageFigures>& figures);
  void ask_for_gaps(std::size_t read, Prospect& prospect, const Prospect* mate);
  void describe(std::span<const Prospect> reads, Describer& describer);

  const Index& index_;
  const Options& options_;
  std::shared_ptr<Finder> finder_;
  const Pairing* pairing_;
  std::optional<Rescuer> rescuer_;
  Bands bands_;
  PackedReads packed_;
  std::vector<Sightings> sightings_;
  std::vector<Prospect> prospects_;
  std::vector<Operation> operations_;
  std::vector<std::pair<int, Place*>> ranked_;
  std::vector<Choice> choices_;
};
}  // namespace whorl::align
