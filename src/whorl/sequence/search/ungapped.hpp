#pragma once
#include <unordered_map>

#include "whorl/sequence/search/batch.hpp"

namespace whorl::search {
struct UngappedHit {
  Block block;
  std::uint32_t seed_offset = 0;  ///< In the block.
  int score = 0;
};

/// Makes exact what the pipeline has let through, for a batch and a chunk of the subject. The hits
/// are those of a plain scan for whole seeds, whatever the shape of the batch's words.
class UngappedHits {
 public:
  UngappedHits(const Rules& rules, const Strands& strands, const Batch& batch, Range chunk,
               List<UngappedHit>& hits)
      : rules_(rules), strands_(strands), batch_(batch), chunk_(chunk), hits_(hits) {}

  /// In the order of the subject.
  void add(Point seed);

 private:
  /// Returns the steps to where the next seed on the diagonal may begin.
  std::size_t try_seed(Point at);

  const Rules& rules_;
  const Strands& strands_;
  const Batch& batch_;
  Range chunk_;
  List<UngappedHit>& hits_;
  std::unordered_map<std::size_t, std::size_t> last_ends_;  // In the subject, by diagonal.
};
}  // namespace whorl::search
