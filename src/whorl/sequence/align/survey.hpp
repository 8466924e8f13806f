#pragma once
#include <deque>

#include "whorl/sequence/align/mapper.hpp"

namespace whorl::align {
/// Learns the insert sizes from pairs whose mates each have one place. They are spread over the
/// first of the input, as a file may come in runs of one size.
class Survey {
 public:
  [[nodiscard]] bool wants_more() const { return pairs_.size() < 100'000 && bases_ < 20'000'000; }
  void add(Reads batch);
  /// The `mapper` takes each read on its own.
  [[nodiscard]] InsertSizes finish(Mapper& mapper, Observer& observer) const;

  /// All that were added.
  std::deque<Reads> batches;

 private:
  std::vector<std::pair<const Reads*, std::size_t>> pairs_;
  std::size_t bases_ = 0;
};
}  // namespace whorl::align
