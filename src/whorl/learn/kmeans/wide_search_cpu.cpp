#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "whorl/learn/kmeans/distance.hpp"
#include "whorl/learn/kmeans/wide_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/learn/kmeans/wide_search_cpu.cpp"
#include <hwy/foreach_target.h>

#include "whorl/learn/kmeans/products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::kmeans::HWY_NAMESPACE {
constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr std::int32_t none = -1;
using OneFloat = hn::CappedTag<float, 1>;

/// Bit i is set if scores[i] is at most `limit`, for up to 64 scores.
HWY_INLINE std::uint64_t scores_at_most(std::span<const float> scores, float limit) {
  const Floats tag;
  std::uint64_t lanes = 0;
  for (std::size_t first = 0; first < scores.size(); first += float_lanes) {
    lanes |= bits_of(hn::Le(hn::Load(tag, &scores[first]), hn::Set(tag, limit))) << first;
  }
  return lanes;
}

/// Yinyang k-means (Ding and others, 2015) on one block. It goes group by group, not point by
/// point, so that all the points that need a panel multiply with it in register tiles.
class BlockSearch {
 public:
  BlockSearch(const WideState& state, const Block& block, BlockBounds bounds,
              std::span<std::int32_t> labels)
      : state_(state),
        first_(block.items.begin),
        bounds_(bounds),
        labels_(labels),
        padded_(round_up(labels.size(), float_lanes)),
        items_(padded_ + float_lanes),
        own_slots_(padded_, none),
        own_scores_(padded_, infinity),
        best_scores_(padded_, infinity),
        rival_limits_(padded_, infinity),
        reaches_(padded_, -infinity),
        group_scores_(padded_),
        latest_rivals_(padded_, none) {}

  void run() {
    if (state_.drifts.empty()) {
      std::fill_n(reaches_.begin(), labels_.size(), infinity);
      std::ranges::fill(bounds_.values(), 0);
    } else if (!measure_own_centers(list_unproven())) {
      return;
    }
    for (std::size_t group = 0; group < state_.groups; ++group) search_group(group);
    for (std::size_t item = 0; item < labels_.size(); ++item) {
      if (latest_rivals_[item] != none) decide(item);
    }
  }

 private:
  /// A center whose score, when it was seen, was too near the best one to rule it out.
  struct Rival {
    std::int32_t slot;
    float score;
    std::int32_t previous;
  };

  [[nodiscard]] float* uppers() const { return bounds_.row(0).data(); }
  [[nodiscard]] float* lowers(std::size_t group) const { return bounds_.row(1 + group).data(); }
  template <class Tag>
  [[nodiscard]] HWY_INLINE Scores<Tag> scores_of(Tag /*tag*/, std::size_t item) const {
    return {state_.codes, first_ + item, state_.codebook};
  }

  /// Loosens the bounds by the centers' drifts, and lists the points whose label they don't prove.
  std::span<const std::int32_t> list_unproven() {
    const Floats tag;
    std::ranges::fill(group_scores_, infinity);
    float* least = group_scores_.data();
    for (std::size_t group = 0; group < state_.groups; ++group) {
      const auto drift = hn::Set(tag, state_.group_drifts[group]);
      float* row = lowers(group);
      for (std::size_t item = 0, end = padded_; item < end; item += float_lanes) {
        const auto lower = shrunk(tag, hn::Load(tag, row + item), drift);
        hn::Store(lower, tag, row + item);
        hn::StoreU(hn::Min(lower, hn::LoadU(tag, least + item)), tag, least + item);
      }
    }
    std::size_t count = 0;
    for (std::size_t item = 0; item < padded_; item += float_lanes) {
      const auto label = load_some(Ints{}, std::span<const std::int32_t>(labels_).subspan(item));
      const auto drift = hn::GatherIndex(tag, state_.drifts.data(), label);
      const auto upper = grown(tag, hn::Load(tag, uppers() + item), drift);
      hn::Store(upper, tag, uppers() + item);
      const auto open = hn::And(hn::Ge(upper, hn::LoadU(tag, least + item)),
                                hn::FirstN(tag, labels_.size() - item));
      count = append_lanes(open, item, items_.data(), count);
    }
    return std::span(items_).first(count);
  }

  /// Tightens the upper bounds of `items`. Returns whether there were any.
  bool measure_own_centers(std::span<const std::int32_t> items) {
    const Codes& centers = state_.codebook.codes;
    const std::size_t columns = state_.points.columns();
    for (std::size_t place = 0; place < items.size(); ++place) {
      if (place + 2 < items.size()) {
        prefetch(state_.codes.row(first_ + static_cast<std::size_t>(items[place + 2])),
                 2 * columns);
      }
      const auto item = static_cast<std::size_t>(items[place]);
      own_slots_[item] = state_.codebook.slot_of_center[static_cast<std::size_t>(labels_[item])];
      const auto slot = static_cast<std::size_t>(own_slots_[item]);
      const auto product =
          hn::Set(hn::RebindToSigned<OneFloat>{},
                  dot(state_.codes.row(first_ + item), centers.row(slot), columns));
      own_scores_[item] =
          hn::GetLane(score_of(OneFloat{}, product, -2 * state_.codes.steps[first_ + item],
                               &centers.steps[slot], &centers.squared_norms[slot]));
    }
    const Floats tag;
    for (std::size_t item = 0; item < padded_; item += float_lanes) {
      const auto own = hn::LoadU(tag, &own_scores_[item]);
      const auto measured = hn::Lt(own, hn::Set(tag, infinity));
      if (hn::AllFalse(tag, measured)) continue;
      const auto scores = scores_of(tag, item);
      const auto upper = hn::Min(scores.upper(own), hn::Load(tag, uppers() + item));
      hn::Store(upper, tag, uppers() + item);
      hn::StoreU(hn::IfThenElse(measured, upper, hn::Set(tag, -infinity)), tag, &reaches_[item]);
      hn::StoreU(own, tag, &best_scores_[item]);
      hn::StoreU(scores.highest_rival(own), tag, &rival_limits_[item]);
    }
    return !items.empty();
  }

  [[nodiscard]] HWY_INLINE hn::Mask<Floats> within_reach(std::size_t group,
                                                         std::size_t item) const {
    return hn::Le(hn::Load(Floats{}, lowers(group) + item), hn::LoadU(Floats{}, &reaches_[item]));
  }

  /// Finds the group's rivals for the points that can't rule it out, and bounds its other centers.
  void search_group(std::size_t group) {
    const Floats tag;
    std::size_t count = 0;
    for (std::size_t item = 0; item < padded_; item += float_lanes) {
      count = append_lanes(within_reach(group, item), item, items_.data(), count);
    }
    if (count == 0) return;
    std::ranges::fill(group_scores_, infinity);
    // A stripe stays in the first-level cache while the points pass.
    const std::size_t stripe_panels =
        std::clamp<std::size_t>(512 / state_.points.columns(), 1, TileScores::most_panels);
    const std::size_t end =
        std::min(state_.codebook.panels(), (group + 1) * state_.panels_per_group);
    for (std::size_t panel = group * state_.panels_per_group; panel < end; panel += stripe_panels) {
      search_stripe({panel, std::min(end, panel + stripe_panels)}, std::span(items_).first(count));
    }
    for (std::size_t item = 0; item < padded_; item += float_lanes) {
      const auto searched = within_reach(group, item);
      if (hn::AllFalse(tag, searched)) continue;
      const auto lower = scores_of(tag, item).lower(hn::LoadU(tag, &group_scores_[item]));
      float* stored = lowers(group) + item;
      hn::Store(hn::IfThenElse(searched, lower, hn::Load(tag, stored)), tag, stored);
    }
  }

  void search_stripe(Range panels, std::span<const std::int32_t> items) {
    const auto point_at = [&](std::size_t place) {
      const auto item = static_cast<std::size_t>(items[place]);
      return TilePoint{first_ + item, own_slots_[item]};
    };
    const auto use = [&](std::size_t place, std::span<const float> scores,
                         hn::Vec<Floats> least_by_lane) HWY_ATTR {
      const auto item = static_cast<std::size_t>(items[place]);
      float least = hn::GetLane(hn::MinOfLanes(Floats{}, least_by_lane));
      if (least <= rival_limits_[item]) {
        least = take_rivals(item, panels.begin * Codebook::panel_width, scores, least);
      }
      group_scores_[item] = std::min(group_scores_[item], least);
    };
    for_scores(state_.codes, items.size(), point_at, state_.codebook, panels, use);
  }

  /// Records the rivals among a stripe's scores. Returns the least of the others.
  float take_rivals(std::size_t item, std::size_t first_slot, std::span<const float> scores,
                    float least) {
    if (least < best_scores_[item]) {
      best_scores_[item] = least;
      rival_limits_[item] =
          hn::GetLane(scores_of(OneFloat{}, item).highest_rival(hn::Set(OneFloat{}, least)));
    }
    const float limit = rival_limits_[item];
    for (std::size_t first = 0; first < scores.size(); first += 64) {
      const auto some = scores.subspan(first, std::min<std::size_t>(64, scores.size() - first));
      for (auto lanes = scores_at_most(some, limit); lanes != 0; lanes &= lanes - 1) {
        const std::size_t place = first + static_cast<std::size_t>(std::countr_zero(lanes));
        add_rival(item, static_cast<std::int32_t>(first_slot + place), scores[place]);
      }
    }
    const Floats tag;
    auto others = hn::Set(tag, infinity);
    for (std::size_t first = 0; first < scores.size(); first += float_lanes) {
      const auto some = hn::Load(tag, &scores[first]);
      others = hn::IfThenElse(hn::Le(some, hn::Set(tag, limit)), others, hn::Min(others, some));
    }
    return hn::GetLane(hn::MinOfLanes(tag, others));
  }

  void add_rival(std::size_t item, std::int32_t slot, float score) {
    rivals_.push_back({slot, score, latest_rivals_[item]});
    latest_rivals_[item] = static_cast<std::int32_t>(rivals_.size() - 1);
  }

  template <class Visit>
  HWY_INLINE void for_rivals(std::size_t item, const Visit& visit) const {
    for (std::int32_t index = latest_rivals_[item]; index != none;) {
      const Rival& rival = rivals_[static_cast<std::size_t>(index)];
      visit(rival);
      index = rival.previous;
    }
  }

  /// The rival that is truly nearest. The exact distance is asked only if the scores leave doubt.
  [[nodiscard]] Rival nearest_rival(std::size_t item) const {
    const float limit = rival_limits_[item];
    Rival winner{};
    std::size_t finalists = 0;
    for_rivals(item, [&](const Rival& rival) {
      if (rival.score > limit) return;
      winner = rival;
      ++finalists;
    });
    if (finalists == 1) return winner;
    std::pair best{std::numeric_limits<double>::infinity(), std::size_t{0}};
    for_rivals(item, [&](const Rival& rival) {
      if (rival.score > limit) return;
      const std::size_t center =
          state_.codebook.center_in_slot[static_cast<std::size_t>(rival.slot)];
      const std::pair entry{kmeans::squared_distance(state_.points, first_ + item,
                                                     state_.codebook.centers.row(center)),
                            center};
      if (entry < best) {
        best = entry;
        winner = rival;
      }
    });
    return winner;
  }

  void decide(std::size_t item) {
    if (own_slots_[item] != none) add_rival(item, own_slots_[item], own_scores_[item]);
    const Rival winner = nearest_rival(item);
    const OneFloat tag;
    const auto scores = scores_of(tag, item);
    labels_[item] = static_cast<std::int32_t>(
        state_.codebook.center_in_slot[static_cast<std::size_t>(winner.slot)]);
    uppers()[item] = hn::GetLane(scores.upper(hn::Set(tag, winner.score)));
    const auto slots_per_group =
        static_cast<std::int32_t>(state_.panels_per_group * Codebook::panel_width);
    for_rivals(item, [&](const Rival& rival) HWY_ATTR {
      if (rival.slot == winner.slot) return;
      float& lower = lowers(static_cast<std::size_t>(rival.slot / slots_per_group))[item];
      lower = std::min(lower, hn::GetLane(scores.lower(hn::Set(tag, rival.score))));
    });
  }

  const WideState& state_;
  std::size_t first_;
  BlockBounds bounds_;
  std::span<std::int32_t> labels_;
  std::size_t padded_;
  std::vector<std::int32_t> items_;  // The points that the step at hand works on.
  std::vector<std::int32_t> own_slots_;
  std::vector<float> own_scores_;
  std::vector<float> best_scores_;
  std::vector<float> rival_limits_;
  std::vector<float> reaches_;       // A group whose lower bound is beyond this needs no search.
  std::vector<float> group_scores_;  // The least among the group's centers that aren't rivals.
  std::vector<std::int32_t> latest_rivals_;
  std::vector<Rival> rivals_;
};

void assign_wide(const WideState& state, const Block& block, BlockBounds bounds,
                 std::span<std::int32_t> labels) {
  BlockSearch(state, block, bounds, labels).run();
}

void shortlist_wide(const WideState& state, const Block& block,
                    std::span<const double> squared_limits, std::span<std::uint16_t> masks) {
  const Floats tag;
  const std::size_t first = block.items.begin;
  std::vector<float> limits(round_up(masks.size(), float_lanes));
  std::ranges::transform(squared_limits, limits.begin(),
                         [&](double square) { return state.frame.at_least(std::sqrt(square)); });
  for (std::size_t item = 0; item < limits.size(); item += float_lanes) {
    const Scores<Floats> scores(state.codes, first + item, state.codebook);
    hn::StoreU(scores.highest_within(hn::LoadU(tag, &limits[item])), tag, &limits[item]);
  }
  const auto point_at = [&](std::size_t item) { return TilePoint{first + item, none}; };
  const auto use = [&](std::size_t item, std::span<const float> scores, hn::Vec<Floats>) HWY_ATTR {
    masks[item] = static_cast<std::uint16_t>(scores_at_most(scores, limits[item]));
  };
  for_scores(state.codes, masks.size(), point_at, state.codebook, {0, 1}, use);
}
}  // namespace whorl::kmeans::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::kmeans {
HWY_EXPORT(assign_wide);
void assign_wide(const WideState& state, const Block& block, BlockBounds bounds,
                 std::span<std::int32_t> labels) {
  HWY_DYNAMIC_DISPATCH(assign_wide)(state, block, bounds, labels);
}

HWY_EXPORT(shortlist_wide);
void shortlist_wide(const WideState& state, const Block& block,
                    std::span<const double> squared_limits, std::span<std::uint16_t> masks) {
  HWY_DYNAMIC_DISPATCH(shortlist_wide)(state, block, squared_limits, masks);
}
}  // namespace whorl::kmeans
#endif
