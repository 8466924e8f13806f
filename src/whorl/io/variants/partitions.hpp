#pragma once
#include "whorl/io/alignments/duplicate_finder.hpp"
#include "whorl/runtime/outbox.hpp"
#include "whorl/sequence/call/packed_read.hpp"

namespace whorl::io {
/// Packed reads that come in any order, in a bin for each window. Rank `window % ranks` has it.
/// When the bins outgrow their share of the budget, the largest move to a scratch file.
class Partitions {
 public:
  Partitions(Context& context, const call::Windows& windows);

  /// These wait for the next call of deliver().
  void send(const call::PackedRead& read);
  void send(const PlacedClaim& claim);
  /// Collective.
  void deliver();
  /// Collective. By the claims; those fragments are then left out. Returns how many they are.
  std::uint64_t drop_duplicates(std::uint64_t fragments);

  /// Any thread may call it, once for each window.
  void load(std::size_t window, List<std::byte>& packed);
  [[nodiscard]] std::uint64_t spilled_bytes() const { return scratch_bytes_; }

 private:
  struct Bin {
    std::vector<Bytes> pages;
    std::size_t bytes = 0;  ///< That those take.
    std::vector<Range> spilled;
  };

  [[nodiscard]] Bin& bin_of(std::size_t window) {
    return bins_[window / context_.cluster().size()];
  }
  void add(Bin& bin, std::span<const std::byte> read);
  void spill();

  Context& context_;
  const call::Windows& windows_;
  std::size_t room_bytes_;
  std::shared_ptr<void> reserved_;
  Outbox reads_;
  Outbox claims_;
  std::vector<Bin> bins_;
  std::size_t held_bytes_ = 0;
  Descriptor scratch_;
  std::size_t scratch_bytes_ = 0;
  DuplicateFinder finder_;
  DuplicateMarks duplicates_;
};
}  // namespace whorl::io
