#pragma once
#include <optional>
#include <vector>

#include "whorl/sequence/nucleotides.hpp"

namespace whorl::call {
/// Some bases of a contig, counted from 0.
struct Stretch {
  std::size_t contig = 0;
  Range bases;
};

/// The reference, or only the names and lengths of its contigs.
class Genome {
 public:
  explicit Genome(const sequence::Nucleotides& bases) : contigs_(bases), bases_(bases) {}
  explicit Genome(sequence::Records contigs) : contigs_(std::move(contigs)) {}

  [[nodiscard]] const sequence::Records& contigs() const { return contigs_; }
  [[nodiscard]] const sequence::Nucleotides* bases() const { return bases_ ? &*bases_ : nullptr; }
  [[nodiscard]] std::size_t length(std::size_t contig) const {
    return contigs_.range_of(contig).size();
  }
  /// Among the bases of all contigs.
  [[nodiscard]] std::size_t place(std::size_t contig, std::size_t position) const {
    return contigs_.range_of(contig).begin + position;
  }
  /// All that is not a single base is N, as is all beyond the contig's ends.
  void unpack(std::size_t contig, std::int64_t position, std::span<std::uint8_t> letters) const;

 private:
  sequence::Records contigs_;
  std::optional<sequence::Nucleotides> bases_;
};

/// The pieces in which a genome is called. Their edges don't depend on the targets, so neither do
/// the calls.
class Windows {
 public:
  static constexpr std::size_t margin = 512;

  /// Without `targets`, all of the genome is one. They may overlap, and be in any order.
  Windows(const Genome& genome, std::size_t samples, std::optional<std::vector<Stretch>> targets);

  [[nodiscard]] std::size_t size() const { return cores_.size(); }
  /// Its own bases.
  [[nodiscard]] const Stretch& core(std::size_t window) const { return cores_[window]; }
  /// It needs the reads that reach into these.
  [[nodiscard]] Stretch loaded(std::size_t window) const;
  /// Those within its core, in order.
  [[nodiscard]] std::vector<Range> targets_in(std::size_t window) const;
  /// The windows that need a read.
  [[nodiscard]] Range reached_by(const Stretch& read) const;
  [[nodiscard]] std::span<const Stretch> targets() const { return targets_; }

 private:
  std::vector<Stretch> targets_;
  std::vector<Stretch> cores_;
};
}  // namespace whorl::call
