#pragma once
#include <array>
#include <optional>

#include "whorl/pipeline/plan.hpp"
#include "whorl/sequence/align/index.hpp"

/// Places short reads on a reference. A match scores 1, a mismatch −4, an N −1, a gap of L bases
/// −6 − L, and a clipped end −5.
namespace whorl::align {
constexpr std::size_t max_read_bases = 10'000;
constexpr int confident_quality = 30;

/// A batch of reads. Mates stand next to each other.
class Reads {
 public:
  static constexpr std::uint8_t no_quality = 255;

  /// `letters` are 1, 2, 4 and 8 for A, C, G and T, and 15 for N. Each has one of the `qualities`.
  /// Throws InputError past max_read_bases.
  void add(std::string_view name, std::span<const std::uint8_t> letters,
           std::span<const std::uint8_t> qualities);
  void reserve(std::size_t bases);

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] std::size_t bases() const { return letters_.size(); }
  [[nodiscard]] std::string_view name(std::size_t read) const {
    const Range range = range_in(name_ends_, read);
    return {names_.data() + range.begin, range.size()};
  }
  [[nodiscard]] std::span<const std::uint8_t> letters(std::size_t read) const {
    const Range range = range_in(ends_, read);
    return {letters_.data() + range.begin, range.size()};
  }
  [[nodiscard]] std::span<const std::uint8_t> qualities(std::size_t read) const {
    const Range range = range_in(ends_, read);
    return {qualities_.data() + range.begin, range.size()};
  }
  /// As one strand has them. Those of the reverse one are made in `room`.
  [[nodiscard]] std::span<const std::uint8_t> letters(std::size_t read, bool is_reverse,
                                                      std::vector<std::uint8_t>& room) const;

  void write(ByteWriter& writer) const;
  [[nodiscard]] static Reads read(ByteReader& reader);

 private:
  static Range range_in(const std::vector<std::size_t>& ends, std::size_t read) {
    return {read == 0 ? 0 : ends[read - 1], ends[read]};
  }

  std::string names_;
  std::vector<std::size_t> name_ends_;
  std::vector<std::uint8_t> letters_;
  std::vector<std::uint8_t> qualities_;
  std::vector<std::size_t> ends_;
};

/// A run of a CIGAR, laid out as in BAM.
struct Operation {
  enum Kind : std::uint8_t { pairs, insertion, deletion };
  std::uint32_t kind : 4;
  std::uint32_t length : 28;
};

struct Alignment {
  std::size_t contig = 0;
  Range in_contig;
  Range in_read;  ///< Of its reverse complement, if that is what aligns.
  bool is_reverse = false;
  int mapping_quality = 0;
  int score = 0;       ///< Without the cost of clipping.
  int next_score = 0;  ///< Of the best other place that was seen for these bases, or 0.
  int edits = 0;       ///< Mismatches, N, and the bases of gaps.
  Range operations;    ///< Places in the lists of Alignments, like the next.
  Range differences;
};

/// Those of a batch of reads.
struct Alignments {
  struct OfRead {
    Range
        places;  ///< In `all`: none if it is unmapped, or the primary one and then its other parts.
    bool is_proper = false;  ///< The mates face each other, at a likely distance.
  };

  [[nodiscard]] std::span<const Alignment> of(std::size_t read) const {
    return std::span(all).subspan(reads[read].places.begin, reads[read].places.size());
  }

  std::vector<OfRead> reads;
  std::vector<Alignment> all;
  std::vector<Operation> operations;  ///< With gaps leftmost, and without the clipped ends.
  std::string differences;            ///< As SAM's tag MD spells them.
};

/// From the first base of one mate to the first of the other.
struct InsertSizes {
  /// Pairs are proper within four deviations. Throws UsageError unless both are positive, and pairs
  /// stay within 100,000 bases.
  [[nodiscard]] static InsertSizes around(double mean, double deviation);

  double mean = 0;
  double deviation = 0;
  int shortest = 0;
  int longest = 0;
  std::size_t pairs = 0;  ///< That they were learnt from.
};

struct Options {
  bool is_paired = false;
  /// A read below it is unmapped, unless it is in a proper pair whose scores add up to it.
  int min_score = 30;
  std::optional<InsertSizes> insert_sizes;  ///< By default the first pairs tell them.
  std::uint64_t seed = 0;                   ///< With a read's name, it chooses among equal places.
  pipeline::Topology topology = pipeline::Topology::separate;
};

/// Of all reads, or their primary alignments.
struct Tally {
  /// The aligned bases at one place in the reads, as the sequencer gave them.
  struct Cycle {
    std::uint64_t bases = 0;
    std::uint64_t mismatches = 0;
    std::uint64_t gaps = 0;
  };

  /// Those with a mapping quality of at least confident_quality.
  [[nodiscard]] std::uint64_t confident() const;

  std::uint64_t reads = 0;
  std::uint64_t mapped = 0;
  std::uint64_t proper = 0;
  std::uint64_t ill_spaced = 0;  ///< They face their mates within 2,000 bases, but are not proper.
  std::uint64_t supplementary = 0;
  std::uint64_t rescued = 0;  ///< Found only beside their mates.
  std::uint64_t refined = 0;  ///< With a place that needed dynamic programming.
  std::vector<std::uint64_t> by_quality;
  std::vector<std::uint64_t> by_insert_size;   ///< Proper pairs.
  std::array<std::vector<Cycle>, 2> by_cycle;  ///< For first and second mates.
};

struct Summary {
  Tally tally;
  InsertSizes insert_sizes;
  std::vector<pipeline::StageFigures> stages;
};

/// Where the reads come from, and what becomes of their alignments.
struct Flow {
  /// The next batch, or none after the last. Called on the root. Some thousand reads suit it.
  std::function<std::optional<Reads>()> read;
  /// Called on any rank and thread.
  std::function<Bytes(const Reads&, const Alignments&)> encode;
  /// Gets those bytes in the order of the reads, on the root.
  std::function<void(std::span<const std::byte>)> take;
  /// What `encode` makes, as a checkpoint holds that.
  std::string encoding;
  /// The share of the input that has been read, if that is known.
  std::function<double()> share_read;
  /// If set, all ranks call it together after some batches are taken, and after the last.
  std::function<void()> meet;
  /// What else a checkpoint should know the run by.
  Checkpoint::Facts facts;
};

/// Collective: all ranks have the index, and the batches are dealt out among them. A read's
/// alignments depend on nothing but itself, its mate and the insert sizes.
Summary run(Context& context, const Index& index, const Options& options, const Flow& flow);
}  // namespace whorl::align
