#pragma once
#include "whorl/runtime/context.hpp"
#include "whorl/sequence/align/bwt.hpp"
#include "whorl/sequence/nucleotides.hpp"

namespace whorl::align {
constexpr std::size_t max_reference_bases = 32'000'000'000;
/// SAM and BAM have no room for more.
constexpr std::size_t max_contig_bases = INT32_MAX;

/// A reference, and what finds reads in it. Copies share the bytes.
class Index {
 public:
  struct Shape {
    std::uint64_t whole_row = 0;
    std::uint64_t jump_bases = 0;
    std::uint64_t is_wide = 0;
  };
  /// As a file has them.
  struct Parts {
    Shape shape;
    /// Where its letters are ambiguous, the words have random bases.
    sequence::Nucleotides::Parts reference;
    std::span<const RowBlock> blocks;
    std::span<const Milestone> milestones;
    std::span<const std::uint32_t> samples;
    std::span<const std::uint64_t> jumps;
  };

  /// `owner` keeps the `parts` alive. Throws InputError if their sizes don't fit together.
  Index(const Parts& parts, const std::shared_ptr<const void>& owner);

  [[nodiscard]] const Parts& parts() const { return parts_; }
  [[nodiscard]] const sequence::Nucleotides& reference() const { return reference_; }
  [[nodiscard]] const Bwt& bwt() const { return bwt_; }
  [[nodiscard]] std::size_t bytes() const;

 private:
  Parts parts_;
  sequence::Nucleotides reference_;
  Bwt bwt_;
};

/// Not collective. It takes about five bytes a base, or what the budget has. Positions get 64 bits
/// if they need them, or if it `is_wide`. Throws InputError past the limits, or if a contig's name
/// is repeated or not one that SAM can hold.
[[nodiscard]] Index build_index(Context& context, const sequence::Nucleotides& reference,
                                bool is_wide = false);
}  // namespace whorl::align
