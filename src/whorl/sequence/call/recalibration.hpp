#pragma once
#include <array>
#include <bit>
#include <map>

#include "whorl/core/bytes.hpp"
#include "whorl/sequence/call/known_sites.hpp"
#include "whorl/sequence/call/packed_read.hpp"

/// What a sample's base qualities are worth, by quality, cycle and base. That is learnt from the
/// reads that begin in some tiles of the genome. Each tile has a level, each level has half as many
/// tiles as the one below, and they are taken from the top until there are bases enough. So the
/// result depends neither on the order of the reads nor on what is called.
namespace whorl::call {
constexpr int quality_count = 64;
/// A read's cycles fall into 32 bins, and a second mate's into 32 more.
constexpr int cycle_bins = 64;
constexpr std::size_t tile_bases = 1 << 14;
constexpr int top_level = 18;

[[nodiscard]] int level_of(std::size_t contig, std::size_t position);

/// The bin of a cycle, and the number of a base as the sequencer read it.
struct Covariates {
  explicit Covariates(const PackedRead& read)
      : step_(((cycle_bins / 2 << 16) - 1) / read.length),
        last_(read.has(PackedRead::reverse) ? read.length - 1 : 0),
        first_bin_(read.has(PackedRead::second_mate) ? cycle_bins / 2 : 0),
        flip_(read.has(PackedRead::reverse) ? 3 : 0) {}

  [[nodiscard]] int cycle(int offset) const {
    return first_bin_ + (std::abs(last_ - offset) * step_ >> 16);
  }
  [[nodiscard]] int base(unsigned letter) const { return std::countr_zero(letter) ^ flip_; }

 private:
  int step_;
  int last_;
  int first_bin_;
  int flip_;
};

class ErrorCounts {
 public:
  struct Cell {
    std::uint64_t bases = 0;
    std::uint64_t errors = 0;
  };
  using Cells = std::vector<Cell>;

  [[nodiscard]] static std::size_t cell_of(int quality, int cycle, int base) {
    return (static_cast<std::size_t>(quality) * cycle_bins + cycle) * 4 + base;
  }

  /// Whether the reads of that level may yet count.
  [[nodiscard]] bool wants(int level) const { return level >= least_level_; }
  /// Mismatches at `known` sites are no errors.
  void add(const PackedRead& read, const Genome& genome, const KnownSites& known);
  void add(const ErrorCounts& other);
  /// Of the levels that count. Empty if they have no base. Mismatches on which many of a site's
  /// reads agree are no errors either.
  [[nodiscard]] Cells total() const;

  void write(ByteWriter& writer) const;
  [[nodiscard]] static ErrorCounts read(ByteReader& reader);

 private:
  /// How often each of some keys was added.
  class Multiset {
   public:
    struct Entry {
      std::uint64_t key;
      std::uint64_t times;
    };

    void add(std::uint64_t key, std::uint64_t times = 1) {
      entries_.push_back({key, times});
      if (entries_.size() > 2 * distinct_ + (1 << 16)) distinct_ = (entries_ = sorted()).size();
    }
    /// With each key once.
    [[nodiscard]] std::vector<Entry> sorted() const;

   private:
    std::vector<Entry> entries_;
    std::size_t distinct_ = 0;
  };

  struct Level {
    std::uint64_t bases = 0;
    std::vector<std::uint64_t> by_cell = std::vector<std::uint64_t>(cell_of(quality_count, 0, 0));
    /// A key is a place in the genome, and then the base and cell of a mismatch, or that a read
    /// begins or ends.
    Multiset events;
  };

  void drop_spare_levels();

  std::map<int, Level> levels_;
  int least_level_ = 0;
  std::uint64_t bases_ = 0;
  std::vector<std::uint8_t> letters_;
};

class Recalibration {
 public:
  /// Without counts it changes nothing.
  explicit Recalibration(const ErrorCounts& counts = {}, double heterozygosity = 0);

  /// Of a `letter` that is a single base. Below quality_count.
  [[nodiscard]] int quality(const PackedRead& read, const Covariates& covariates, int offset,
                            unsigned letter) const {
    const int given = std::min<int>(read.qualities()[offset], quality_count - 1);
    const Shifts& shifts = by_quality_[given];
    const int shift =
        shifts.by_cycle[covariates.cycle(offset)] + shifts.by_base[covariates.base(letter)];
    return std::clamp(given + std::min(shift, most_gain), std::min(given, least_quality),
                      quality_count - 1);
  }

 private:
  /// Aligners clip bad ends, so the rest look better than they are.
  static constexpr int most_gain = 3;
  /// The shifts by cycle and by base may have one cause.
  static constexpr int least_quality = 7;
  struct Shifts {
    std::array<std::int8_t, cycle_bins> by_cycle;
    std::array<std::int8_t, 4> by_base;
  };

  std::array<Shifts, quality_count> by_quality_{};
};
}  // namespace whorl::call
