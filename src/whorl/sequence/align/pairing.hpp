#pragma once
#include "whorl/sequence/align/places.hpp"

namespace whorl::align {
/// What two mates lose if they are not a proper pair.
constexpr int unpaired_cost = 17;

/// From the sizes of pairs that have one place. Of fewer than ten it gives a broad guess.
[[nodiscard]] InsertSizes learn_insert_sizes(std::vector<int> sizes);

/// The insert size of mates on opposite strands of one contig, and otherwise 0.
[[nodiscard]] inline std::int64_t insert_size(const Place& one, const Place& other) {
  if (one.is_reverse == other.is_reverse || one.contig != other.contig) return 0;
  return one.is_reverse ? one.stop - other.start : other.stop - one.start;
}

/// Which places make proper pairs.
class Pairing {
 public:
  explicit Pairing(const InsertSizes& sizes);

  [[nodiscard]] const InsertSizes& sizes() const { return sizes_; }

  /// Calls visit(a place of the `mate`, what their distance costs). Places may be `slack` further
  /// apart than is proper.
  template <class Visit>
  void for_partners(const Place& place, const Prospect& mate, int slack, const Visit& visit) const {
    const int reach = sizes_.longest + slack + mate.length + 2 * widest_chain;
    for (auto other =
             std::ranges::lower_bound(mate.places, place.outer_end() - reach, {}, &Place::diagonal);
         other != mate.places.end() && other->diagonal <= place.outer_end() + reach; ++other) {
      const std::int64_t size = insert_size(place, *other);
      // Mates of a fragment that is shorter than they are read the same bases.
      const bool is_read_through = size <= mate.length && std::abs(place.start - other->start) < 10;
      if (size > 0 && is_read_through) {
        visit(*other, 0);
      } else if (size >= std::max(sizes_.shortest - slack, 1) && size <= sizes_.longest + slack) {
        visit(*other, costs_[std::min<std::int64_t>(size, sizes_.longest)]);
      }
    }
  }

 private:
  InsertSizes sizes_;
  std::vector<int> costs_;
};

/// Looks for a read beside the best places of its mate.
class Rescuer {
 public:
  Rescuer(const sequence::Nucleotides& reference, const Pairing& pairing)
      : reference_(reference), pairing_(pairing) {}

  void rescue(const Tables& tables, Prospect& found, Prospect& lost);

 private:
  void scan(const Tables& tables, const Place& place, const Prospect& lost);

  const sequence::Nucleotides& reference_;
  const Pairing& pairing_;
  std::vector<const Place*> lonely_;
  std::vector<Hit> hits_;
  // For each strand of the read, by a hash of eight bases: those bases, and above them their end.
  std::array<std::vector<std::uint32_t>, 2> words_;
};
}  // namespace whorl::align
