#pragma once
#include "whorl/sequence/pairwise/lanes.hpp"
#include "whorl/sequence/pairwise/one_pair.hpp"
#include "whorl/sequence/pairwise/pair_blocks.hpp"

namespace whorl::pairwise {
struct Job {
  sequence::Residues queries;
  sequence::Residues targets;
  Scoring scoring;
  Detail detail;
};

/// What a block's pairs come to, in order. Each part is there if the detail asks for it.
struct Outcomes {
  std::vector<int> scores;
  std::vector<Extent> extents;
  std::string cigars;  ///< A space ends each.

  void write(ByteWriter& writer) const {
    writer.write(scores);
    writer.write(extents);
    writer.write(cigars);
  }
  static Outcomes read(ByteReader& reader) {
    return {reader.read<std::vector<int>>(), reader.read<std::vector<Extent>>(),
            reader.read<std::string>()};
  }
};

/// One thread's means of aligning blocks.
class BlockAligner {
 public:
  BlockAligner(const Job& job, const Memory& memory, std::function<void()> pause)
      : job_(job), one_pair_(job.scoring, memory, std::move(pause)) {}

  [[nodiscard]] Outcomes align(const PairBlock& block);

 private:
  /// Gives each of `others_` its score, in the narrowest way that fits it.
  void score_against(Letters one);
  /// The same for those that fit a byte.
  void score_in_bytes(Letters one);

  const Job& job_;
  OnePair one_pair_;
  std::vector<LaneTarget> others_;
  Buffer<std::byte> scratch_;
};

/// Without CIGARs, and without the extents' positions.
[[nodiscard]] Outcomes align_on_gpu(Gpu& gpu, const Job& job, const PairBlock& block);
}  // namespace whorl::pairwise
