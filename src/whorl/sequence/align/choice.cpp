#include "whorl/sequence/align/choice.hpp"

#include <cmath>

namespace whorl::align {
namespace {
constexpr int highest_quality = 60;
/// A point of score stands for odds of 4 to 1.
constexpr double quality_per_point = 6.02;
/// Few of the places that might be as good as a bound allows really are.
const int benefit_of_doubt = tune("DOUBT", 5);

/// The best of some rivals, and how many are within a gap's cost of it.
class Rivals {
 public:
  explicit Rivals(int own_score) : own_(own_score) {}

  void add(int score) {
    best_ = std::max(best_, score);
    close_ += score >= own_ - cost::gap_open - 1 ? 1 : 0;
  }
  [[nodiscard]] int best() const { return best_; }
  [[nodiscard]] int quality(int most_lead, double per_point) const {
    const double quality = per_point * std::min(own_ - best_, most_lead) -
                           (close_ == 0 ? 0 : 10 * std::log10(1 + close_));
    return static_cast<int>(std::clamp<double>(quality + 0.5, 0, highest_quality));
  }

 private:
  int own_;
  int best_ = 0;
  int close_ = 0;
};

/// The least that it leads the places that were not seen. It may be negative.
int lead_over_unseen(const Prospect& read, const Place& place) {
  if (read.sightings->is_settled) return place.score - read.best().score + safe_lead;
  return read.sightings->unseen_loss(read.forward(place)) -
         (place.piece.size() - read.plain_score(place));
}

Choice judge(const Prospect& read, const Place& place, bool is_primary) {
  Rivals rivals(place.score);
  if (is_primary) rivals.add(read.also_ran);
  for (const Place& other : read.places) {
    if (&other != &place && read.forward(other).overlaps(read.forward(place)))
      rivals.add(other.score);
  }
  // A lead tells less in a read that is long, or that has many differences.
  const auto bases =
      static_cast<double>(std::max<std::int64_t>(place.piece.size(), place.stop - place.start));
  const int score = read.plain_score(place);
  const double identity = 1 - (bases - score) / cost::difference / bases;
  const double trust = std::min(1.0, std::log(50.0) / std::log(bases)) * identity * identity;
  const int doubt = read.sightings->is_settled ? INT16_MAX : benefit_of_doubt;
  const int most_lead = std::min(score - seed_bases, lead_over_unseen(read, place) + doubt);
  return {&place, rivals.quality(most_lead, quality_per_point * trust * trust), rivals.best()};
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
  const auto [lower, higher] =
      std::minmax({mates[0].plain_score(*best[0]), mates[1].plain_score(*best[1])});
  if (top.first <= apart || higher < min_score || lower < std::min(min_score, seed_bases))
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
  most_lead = std::min(most_lead + benefit_of_doubt, top.first - apart);

  std::array<Choice, 2> choices;
  for (std::size_t mate = 0; mate < 2; ++mate) {
    choices[mate] = judge(mates[mate], *best[mate], true);
    // Some pairs are not what they seem, so a mate can lend only so much.
    int& quality = choices[mate].mapping_quality;
    quality = std::clamp(rivals[mate].quality(most_lead, quality_per_point), quality, quality + 40);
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
