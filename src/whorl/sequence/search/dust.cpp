#include "whorl/sequence/search/dust.hpp"

#include <array>
#include <bit>

namespace whorl::search {
namespace {
constexpr std::size_t window_triplets = 62;
/// A stretch is of low complexity above so many pairs of equal triplets for each one but the first.
constexpr std::size_t threshold = 2;

struct Score {
  std::size_t pairs = 0;
  std::size_t steps = 1;

  [[nodiscard]] bool is_below(Score other) const {
    return pairs * other.steps < other.pairs * steps;
  }
};

struct TripletCounts {
  void add(std::uint8_t triplet) { pairs += counts[triplet]++; }
  void remove(std::uint8_t triplet) { pairs -= --counts[triplet]; }

  std::array<std::uint8_t, 64> counts{};
  std::size_t pairs = 0;
};

/// Finds the *perfect* stretches of some bases: those above the threshold with no part that scores
/// higher.
class Duster {
 public:
  Duster(std::size_t first, std::vector<Range>& masked)
      : oldest_(first), calm_from_(first), end_(first), masked_(masked) {}

  void add(std::uint8_t triplet) {
    if (end_ - oldest_ == window_triplets) drop_oldest();
    slot(end_++) = {.triplet = triplet};
    window_.add(triplet);
    calm_.add(triplet);
    while (calm_.counts[triplet] > 2 * threshold) calm_.remove(slot(calm_from_++).triplet);
    if (window_.pairs > threshold * (end_ - calm_from_)) find_perfect();
  }

  void finish() {
    while (oldest_ < end_) drop_oldest();
  }

 private:
  /// A triplet, and the longest perfect stretch that begins with it.
  struct Slot {
    std::uint8_t triplet = 0;
    Score score;
    std::size_t end = 0;
  };

  Slot& slot(std::size_t position) { return slots_[position % slots_.size()]; }

  void drop_oldest() {
    const Slot& oldest = slot(oldest_);
    window_.remove(oldest.triplet);
    if (calm_from_ == oldest_) calm_.remove(slot(calm_from_++).triplet);
    if (oldest.end > 0 && (masked_.empty() || masked_.back().end < oldest_))
      masked_.push_back({oldest_, oldest.end});
    if (oldest.end > 0) masked_.back().end = std::max(masked_.back().end, oldest.end);
    ++oldest_;
  }

  void find_perfect() {
    TripletCounts counts = calm_;
    Score best;
    for (std::size_t begin = end_; begin-- > oldest_;) {
      Slot& own = slot(begin);
      if (best.is_below(own.score)) best = own.score;
      if (begin >= calm_from_) continue;
      counts.add(own.triplet);
      const Score score{counts.pairs, end_ - begin - 1};
      if (score.pairs <= threshold * score.steps || score.is_below(best)) continue;
      own.score = best = score;
      own.end = end_ + 2;
    }
  }

  std::array<Slot, 64> slots_;
  std::size_t oldest_;
  std::size_t calm_from_;  // From here on no triplet is frequent enough to begin such a stretch.
  std::size_t end_;
  TripletCounts window_;
  TripletCounts calm_;
  std::vector<Range>& masked_;
};
}  // namespace

std::vector<Range> find_dust(std::span<const std::uint8_t> letters) {
  std::vector<Range> masked;
  for (std::size_t at = 0; at < letters.size(); ++at) {
    if (!std::has_single_bit(letters[at])) continue;
    const std::size_t first = at;
    Duster duster(first, masked);
    for (unsigned triplet = 0; at < letters.size() && std::has_single_bit(letters[at]); ++at) {
      triplet = (triplet << 2 | static_cast<unsigned>(std::countr_zero(letters[at]))) & 63;
      if (at >= first + 2) duster.add(static_cast<std::uint8_t>(triplet));
    }
    duster.finish();
  }
  return masked;
}
}  // namespace whorl::search
