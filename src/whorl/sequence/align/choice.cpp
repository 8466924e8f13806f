#include "whorl/sequence/align/choice.hpp"

#include <cmath>

namespace whorl::align {
namespace {
constexpr int highest_quality = 60;
/// A point of score stands for odds of 4 to 1.
constexpr double quality_per_point = 6.02;

/// The best of some rivals, and how many are within a gap's cost of it.
class Rivals {
 public:
  explicit Rivals(int own_score) : own_(own_score) {}

  void add(int score) {
    best_ = std::max(best_, score);
    close_ += score >= own_ - cost::gap_open - 1 ? 1 : 0;
  }
  [[nodiscard]] int quality(int most_lead, double per_point) const {
    const int close = std::max(close_, most_lead <= cost::gap_open + 1 ? 1 : 0);
    const double quality = per_point * std::min(own_ - best_, most_lead) -
                           (close == 0 ? 0 : 10 * std::log10(1 + close));
    return static_cast<int>(std::clamp<double>(quality + 0.5, 0, highest_quality));
  }

 private:
  int own_;
  int best_ = 0;
  int close_ = 0;
};

/// About the least that it leads the places that were not seen, which may be negative. They share
/// its own differences, as those are errors, except where a seed had more rows than were tried.
int lead_over_unseen(const Prospect& read, const Place& place) {
  if (read.sightings->is_settled) return place.score - read.best().score + safe_lead;
  const int own_loss = place.piece.size() - read.plain_score(place);
  // To differ just before a clipped end costs less than a mismatch.
  Piece inner = read.forward(place);
  inner.begin += inner.begin > 0 ? cost::mismatch : 0;
  inner.end -= inner.end < read.length ? cost::mismatch : 0;
  // Without a sign of repeats, a near copy is unlikely to be there at all.
  const int trust = read.sightings->is_in_repeat ? 0 : cost::gap_open + 1;
  return trust + read.sightings->unseen_loss(inner) -
         own_loss * read.sightings->crowded_bases / read.length;
}

Choice judge(const Prospect& read, const Place& place, bool is_primary) {
  Rivals rivals(place.score);
  int next_score = 0;
  if (is_primary) rivals.add(next_score = read.also_ran);
  for (const Place& other : read.places) {
    if (&other == &place || !read.forward(other).overlaps(read.forward(place))) continue;
    rivals.add(other.score);
    next_score = std::max(next_score, read.plain_score(other));
  }
  // A lead tells less in a read that is long, or that has many differences.
  const auto bases =
      static_cast<double>(std::max<std::int64_t>(place.piece.size(), place.stop - place.start));
  const int score = read.plain_score(place);
  const double identity = 1 - (bases - score) / cost::difference / bases;
  const double trust = std::min(1.0, std::log(50.0) / std::log(bases)) * identity * identity;
  const int most_lead = std::min(
      score - seed_bases, read.sightings->is_settled ? INT_MAX : lead_over_unseen(read, place));
  return {&place, rivals.quality(most_lead, quality_per_point * trust * trust), next_score};
}
}  // namespace

Choice choose_alone(const Prospect& read, int min_score) {
  if (read.places.empty() || read.plain_score(read.best()) < min_score) return {};
  return judge(read, read.best(), true);
}

std::optional<std::array<Choice, 2>> choose_pair(const Pairing& pairing,
                                                 std::span<const Prospect, 2> mates,
                                                 int min_score) {
  const auto for_pairs = [&](const auto& visit) {
    for (const Place& one : mates[0].places) {
      pairing.for_partners(one, mates[1], 0, [&](const Place& other, int cost) {
        visit(std::array{&one, &other}, one.score + other.score - cost);
      });
    }
  };
  std::array<const Place*, 2> best{};
  std::pair<int, std::uint32_t> top;
  for_pairs([&](const auto& places, int score) {
    const std::pair rank(score, places[0]->lot + 3 * places[1]->lot);
    if (rank > std::exchange(top, std::max(top, rank))) best = places;
  });
  if (best[0] == nullptr) return std::nullopt;
  const int apart = mates[0].best().score + mates[1].best().score - unpaired_cost;
  const std::array scores{mates[0].plain_score(*best[0]), mates[1].plain_score(*best[1])};
  if (top.first <= apart || scores[0] + scores[1] < min_score ||
      std::ranges::min(scores) < std::min(min_score, seed_bases))
    return std::nullopt;

  std::array rivals{Rivals(top.first), Rivals(top.first)};
  for_pairs([&](const auto& places, int score) {
    for (std::size_t mate = 0; mate < 2; ++mate) {
      if (places[mate] != best[mate]) rivals[mate].add(score);
    }
  });
  const std::array leads{lead_over_unseen(mates[0], *best[0]),
                         lead_over_unseen(mates[1], *best[1])};
  int most_lead = leads[0] + leads[1];
  for (std::size_t mate = 0; mate < 2; ++mate) {
    if (mates[mate].best_unrescued > 0)
      most_lead =
          std::min(most_lead, best[mate]->score - mates[mate].best_unrescued + leads[1 - mate]);
  }
  most_lead = std::min(most_lead, top.first - apart);

  // Where the mates overlap, both see the same variants.
  const auto covered = static_cast<double>(std::max(best[0]->stop, best[1]->stop) -
                                           std::min(best[0]->start, best[1]->start));
  const double per_point =
      quality_per_point * std::min(1.0, covered / (best[0]->piece.size() + best[1]->piece.size()));

  std::array<Choice, 2> choices;
  for (std::size_t mate = 0; mate < 2; ++mate) {
    choices[mate] = judge(mates[mate], *best[mate], true);
    // Some pairs are not what they seem, so a mate can lend only so much.
    int& quality = choices[mate].mapping_quality;
    quality = std::clamp(rivals[mate].quality(most_lead, per_point), quality, quality + 40);
  }
  return choices;
}

void choose_other_parts(const Prospect& read, int min_score, std::vector<Choice>& choices) {
  constexpr std::size_t most_parts = 16;
  while (choices.size() < most_parts && read.places.size() > choices.size()) {
    const Place* best = nullptr;
    for (const Place& place : read.places) {
      const auto is_in_the_way = [&](const Choice& chosen) {
        return read.forward(*chosen.place).overlaps(read.forward(place));
      };
      if (read.plain_score(place) >= min_score && (best == nullptr || is_better(place, *best)) &&
          std::ranges::none_of(choices, is_in_the_way))
        best = &place;
    }
    if (best == nullptr) return;
    Choice part = judge(read, *best, false);
    part.mapping_quality = std::min(part.mapping_quality, choices.front().mapping_quality);
    choices.push_back(part);
  }
}
}  // namespace whorl::align
