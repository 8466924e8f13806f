#include "whorl/sequence/align/pairing.hpp"

#include <cmath>
#include <numbers>

namespace whorl::align {
namespace {
constexpr double longest_insert = 100'000;
constexpr int word_bases = 8;
constexpr int slot_bits = 11;
constexpr std::size_t most_rescues = 16;

std::size_t slot_of(std::uint32_t word) { return word * 0x9e3779b1 >> (32 - slot_bits); }
}  // namespace

InsertSizes InsertSizes::around(double mean, double deviation) {
  if (!(mean >= 1 && deviation > 0 && mean + 4 * deviation <= longest_insert))
    throw UsageError(
        "the mean and deviation of insert sizes must be positive, and four deviations above the "
        "mean be at most 100,000");
  return {mean, deviation, static_cast<int>(std::max(1.0, std::floor(mean - 4 * deviation))),
          static_cast<int>(std::ceil(mean + 4 * deviation))};
}

InsertSizes learn_insert_sizes(std::vector<int> sizes) {
  if (sizes.size() < 10) return InsertSizes::around(350, 200);
  std::ranges::sort(sizes);
  const int lower = sizes[sizes.size() / 4];
  const int upper = sizes[sizes.size() * 3 / 4];
  const int spread = std::max(upper - lower, 5);
  const std::span usual(std::ranges::lower_bound(sizes, lower - 2 * spread),
                        std::ranges::upper_bound(sizes, upper + 2 * spread));
  double sum = 0;
  double squares = 0;
  for (const double size : usual) {
    sum += size;
    squares += size * size;
  }
  const auto count = static_cast<double>(usual.size());
  const double mean = sum / count;
  InsertSizes learnt =
      InsertSizes::around(mean, std::sqrt(std::max(squares / count - mean * mean, 4.0)));
  learnt.shortest = std::clamp(lower - 3 * spread, 1, learnt.shortest);
  learnt.longest = std::max(upper + 3 * spread, learnt.longest);
  learnt.pairs = sizes.size();
  return learnt;
}

// A point of score stands for odds of 4 to 1.
Pairing::Pairing(const InsertSizes& sizes) : sizes_(sizes) {
  constexpr double most = 8;
  for (int size = 0; size <= sizes.longest; ++size) {
    const double tails =
        std::erfc(std::abs(size - sizes.mean) / sizes.deviation / std::numbers::sqrt2);
    costs_.push_back(static_cast<int>(std::min(most, -std::log2(tails) / 2)));
  }
}

void Rescuer::rescue(const Tables& tables, Prospect& found, Prospect& lost) {
  if (lost.sightings->is_settled || lost.length < seed_bases || found.places.empty()) return;
  const int least = found.best().score - unpaired_cost;
  lonely_.clear();
  for (const Place& place : found.places) {
    if (place.score < least || place.was_rescued) continue;
    bool has_partner = false;
    pairing_.for_partners(place, lost, 0, [&](const Place& other, int /*cost*/) {
      has_partner = has_partner || 2 * other.score >= lost.length;
    });
    if (!has_partner) lonely_.push_back(&place);
  }
  if (lonely_.size() > most_rescues) {
    std::ranges::nth_element(lonely_, lonely_.begin() + most_rescues, is_better,
                             [](const Place* place) -> const Place& { return *place; });
    found.best_unrescued = lonely_[most_rescues]->score;
    lonely_.resize(most_rescues);
  }
  hits_.clear();
  for (std::vector<std::uint32_t>& words : words_) words.clear();
  for (const Place* place : lonely_) scan(tables, *place, lost);
  add_places(reference_, tables, hits_, true, lost);
}

// Every fourth word of the window is looked up, which finds any eleven bases in a row.
void Rescuer::scan(const Tables& tables, const Place& place, const Prospect& lost) {
  const bool is_reverse = !place.is_reverse;
  std::vector<std::uint32_t>& words = words_.at(is_reverse ? 1 : 0);
  if (words.empty()) {
    words.resize(1 << slot_bits);
    const std::uint64_t* const bases = tables.strand(tables.reads[lost.number], is_reverse);
    for (int end = word_bases; end <= lost.length; ++end) {
      const auto word = static_cast<std::uint16_t>(sequence::window_at(bases, end - word_bases));
      words[slot_of(word)] = end << 16 | word;
    }
  }
  const Range contig = reference_.range_of(place.contig);
  const int longest = pairing_.sizes().longest;
  const std::int64_t first = is_reverse ? place.start : place.stop - longest;
  const auto begin = static_cast<std::int64_t>(contig.begin);
  const auto end = static_cast<std::int64_t>(contig.end);
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(tables.reference);
  std::int64_t last_diagonal = INT64_MIN;
  for (std::int64_t at = (std::max(first, begin) + 3) / 4 * 4;
       at + word_bases <= std::min(first + longest, end); at += 4) {
    const std::uint32_t word = bytes[at / 4] | bytes[at / 4 + 1] << 8;
    const std::uint32_t entry = words[slot_of(word)];
    if ((entry & 0xffff) != word || entry == 0) continue;
    const int from = static_cast<int>(entry >> 16) - word_bases;
    if (at - from == last_diagonal) continue;
    const Hit hit = extend(tables, lost.number, is_reverse, at - from, from, begin, end);
    if (!is_worth_keeping(hit)) continue;
    hits_.push_back(hit);
    last_diagonal = hit.diagonal;
  }
}
}  // namespace whorl::align
