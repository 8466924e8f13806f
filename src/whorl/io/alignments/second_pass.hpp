#pragma once
#include "whorl/io/alignments/duplicate_finder.hpp"
#include "whorl/io/alignments/record_file.hpp"

namespace whorl::io {
/// Holds all records back, to sort them or to mark duplicates. Only the root uses it.
class SecondPass {
 public:
  SecondPass(Context& context, const AlignmentLayout& layout, std::size_t free_bytes);

  /// In the order of the input, and with whole pairs.
  void add(std::span<const std::byte> records);
  /// Returns how many reads are duplicates. It ends early if the run is asked to stop.
  std::uint64_t write(RecordFile& file);

 private:
  Context& context_;
  const AlignmentLayout& layout_;
  Sorter records_;
  DuplicateFinder finder_;
  std::uint64_t fragments_ = 0;
  std::uint64_t count_ = 0;
};
}  // namespace whorl::io
