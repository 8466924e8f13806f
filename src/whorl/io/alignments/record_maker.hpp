#pragma once
#include "whorl/io/alignment_files.hpp"

namespace whorl::io {
/// Turns alignments into BAM's records, with their flags, mates and tags. Any thread may use it.
class RecordMaker {
 public:
  RecordMaker(const sequence::Records& contigs, const AlignmentLayout& layout, bool is_paired);

  [[nodiscard]] Bytes make(const align::Reads& reads, const align::Alignments& alignments) const;

 private:
  class Batch;

  const sequence::Records& contigs_;
  const AlignmentLayout& layout_;
  std::string read_group_;
  bool is_paired_;
};
}  // namespace whorl::io
