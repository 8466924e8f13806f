#pragma once
#include <functional>

#include "whorl/sequence/call/call.hpp"
#include "whorl/sequence/call/recalibration.hpp"

namespace whorl::call {
/// The aligned reads of some samples.
struct Source {
  const Genome& genome;
  const Windows& windows;
  std::span<const Recalibration> samples;
  /// Appends the packed reads that a window needs, in any order. Any thread may call it.
  std::function<void(std::size_t window, std::size_t thread, List<std::byte>& packed)> load;
  /// Only rank `window % ranks` can load a window.
  bool is_divided = false;
};

/// The reads of one window, by sample and position. What outgrows the budget is spilled.
class Pile {
 public:
  Pile(const Source& source, const Weighing& weighing, const Memory& memory)
      : source_(source), weighing_(weighing), memory_(memory), packed_(memory), entries_(memory) {}

  void load(std::size_t window, std::size_t thread);

  [[nodiscard]] const Genome& genome() const { return source_.genome; }
  [[nodiscard]] const Memory& memory() const { return memory_; }
  [[nodiscard]] std::size_t samples() const { return source_.samples.size(); }
  [[nodiscard]] std::size_t contig() const { return loaded_.contig; }
  [[nodiscard]] Range loaded() const { return loaded_.bases; }
  [[nodiscard]] Range core() const { return source_.windows.core(window_).bases; }
  [[nodiscard]] std::span<const Range> targets() const { return targets_; }
  [[nodiscard]] bool is_target(std::size_t position) const;
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  /// Those that begin in its core.
  [[nodiscard]] std::size_t own_reads() const { return own_reads_; }

  /// Of the reference. Far outside the window it is N.
  [[nodiscard]] unsigned letter(std::int64_t position) const {
    const auto at = static_cast<std::size_t>(position - first_letter_);
    return at < letters_.size() ? letters_[at] : sequence::any_base;
  }
  /// No evidence from a read is worth more.
  [[nodiscard]] static int trust_in(const PackedRead& read) {
    return std::min<int>(read.mapping_quality,
                         read.has(PackedRead::improper) ? 20 : quality_count - 1);
  }
  [[nodiscard]] bool counts(const PackedRead& read, int offset, unsigned letter) const {
    return letter != sequence::any_base &&
           std::cmp_greater_equal(read.qualities()[offset],
                                  std::max(weighing_.min_base_quality, 1));
  }
  [[nodiscard]] const Recalibration& recalibration(const PackedRead& read) const {
    return source_.samples[read.sample];
  }

  /// Calls visit(read) for those of a sample that reach into some `bases`, from left to right.
  template <class Visit>
  void for_reads(std::size_t sample, Range bases, const Visit& visit) const {
    const Entry* const end = entries_.begin() + starts_[sample + 1];
    for (const Entry* entry =
             std::partition_point(entries_.begin() + starts_[sample], end,
                                  [&](const Entry& one) { return one.furthest <= bases.begin; });
         entry != end && entry->position < bases.end; ++entry) {
      if (entry->read->end > bases.begin) visit(*entry->read);
      if ((end - entry) % 2048 == 0) memory_.relax();
    }
  }

  /// For each loaded base, how many of a sample's reads with so much trust have a base there.
  void count_depths(std::size_t sample, int least_trust, std::vector<std::int32_t>& depths) const;

 private:
  struct Entry {
    PackedRead* read;
    std::uint32_t position;
    std::uint32_t furthest;  ///< The last end of this read and the sample's earlier ones.
  };

  void sort_reads();

  const Source& source_;
  Weighing weighing_;
  Memory memory_;
  std::size_t window_ = 0;
  Stretch loaded_;
  std::vector<Range> targets_;
  std::int64_t first_letter_ = 0;
  std::vector<std::uint8_t> letters_;
  List<std::byte> packed_;
  List<Entry> entries_;
  std::vector<std::size_t> starts_;
  std::size_t own_reads_ = 0;
};
}  // namespace whorl::call
