#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "whorl/core/simd.hpp"
#include "whorl/learn/kmeans/distance.hpp"
#include "whorl/learn/kmeans/wide_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/learn/kmeans/wide_search_cpu.cpp"
#include <hwy/foreach_target.h>

#include "whorl/learn/kmeans/products-inl.hpp"
#include "whorl/learn/kmeans/scores-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::kmeans::HWY_NAMESPACE {
constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr std::int32_t none = -1;
using OneFloat = hn::CappedTag<float, 1>;
using PanelScores = std::array<hn::Vec<Floats>, panel_vectors>;

HWY_INLINE unsigned lanes_at_most(const PanelScores& scores, float limit) {
  unsigned lanes = 0;
  for (std::size_t part = 0; part < panel_vectors; ++part) {
    std::uint64_t bits = 0;
    hn::StoreMaskBits(Floats{}, hn::Le(scores[part], hn::Set(Floats{}, limit)),
                      reinterpret_cast<std::uint8_t*>(&bits));
    lanes |= static_cast<unsigned>(bits) << part * float_lanes;
  }
  return lanes;
}

HWY_INLINE hn::Vec<Floats> least_by_lane(const PanelScores& scores) {
  auto least = scores[0];
  for (std::size_t part = 1; part < panel_vectors; ++part) least = hn::Min(least, scores[part]);
  return least;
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
        vnni_(active_simd() == Simd::avx512_vnni),
        items_(padded_ + float_lanes),
        own_slots_(padded_, none),
        own_scores_(padded_, infinity),
        best_scores_(padded_, infinity),
        rival_limits_(padded_, infinity),
        reaches_(padded_, -infinity),
        group_scores_(padded_),
        latest_rivals_(padded_, none),
        least_scores_(padded_, float_lanes) {}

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
      own_scores_[item] = hn::GetLane(
          scores_from(OneFloat{}, product, state_.codes.steps[first_ + item], centers, slot));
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
    const auto items = std::span(items_).first(count);
    std::ranges::fill(least_scores_.view().slice(0, count).values(), infinity);
    const std::size_t first_panel = group * state_.panels_per_group;
    const std::size_t end =
        std::min(state_.codebook.panels(), first_panel + state_.panels_per_group);
    for (std::size_t panel = first_panel; panel < end; ++panel) search_panel(panel, items);

    for (std::size_t place = 0; place < count; ++place) {
      group_scores_[static_cast<std::size_t>(items[place])] =
          hn::GetLane(hn::MinOfLanes(tag, hn::Load(tag, least_scores_.row(place).data())));
    }
    for (std::size_t item = 0; item < padded_; item += float_lanes) {
      const auto searched = within_reach(group, item);
      if (hn::AllFalse(tag, searched)) continue;
      const auto lower = scores_of(tag, item).lower(hn::LoadU(tag, &group_scores_[item]));
      float* stored = lowers(group) + item;
      hn::Store(hn::IfThenElse(searched, lower, hn::Load(tag, stored)), tag, stored);
    }
  }

  void search_panel(std::size_t panel, std::span<const std::int32_t> items) {
    const Floats tag;
    const std::size_t first_slot = panel * Codebook::panel_width;
    const float* steps = &state_.codes.steps[first_];
    const Codes& centers = state_.codebook.codes;
    float* least_scores = least_scores_.values().data();
    const auto use = [&](std::size_t place, const PanelDots& dots) HWY_ATTR {
      const auto item = static_cast<std::size_t>(items[place]);
      PanelScores scores;
      for (std::size_t part = 0; part < panel_vectors; ++part) {
        const std::size_t slot = first_slot + part * float_lanes;
        const auto is_own = hn::Eq(hn::Iota(Ints{}, static_cast<std::int32_t>(slot)),
                                   hn::Set(Ints{}, own_slots_[item]));
        scores[part] = hn::IfThenElse(hn::RebindMask(tag, is_own), hn::Set(tag, infinity),
                                      scores_from(tag, dots[part], steps[item], centers, slot));
      }
      auto least = least_by_lane(scores);
      if (!hn::AllFalse(tag, hn::Le(least, hn::Set(tag, rival_limits_[item])))) {
        least = take_rivals(item, first_slot, scores);
      }
      float* stored = least_scores + place * float_lanes;
      hn::Store(hn::Min(least, hn::Load(tag, stored)), tag, stored);
    };
    for_panel_dots(state_.codes, first_, items, state_.codebook, panel, vnni_, use);
  }

  /// Records a panel's rivals. Returns the least of its other scores, by lane.
  HWY_INLINE hn::Vec<Floats> take_rivals(std::size_t item, std::size_t first_slot,
                                         PanelScores scores) {
    const Floats tag;
    const float least = hn::GetLane(hn::MinOfLanes(tag, least_by_lane(scores)));
    if (least < best_scores_[item]) {
      best_scores_[item] = least;
      rival_limits_[item] =
          hn::GetLane(scores_of(OneFloat{}, item).highest_rival(hn::Set(OneFloat{}, least)));
    }
    const float limit = rival_limits_[item];
    std::array<float, Codebook::panel_width> values;  // NOLINT(*-member-init)
    unsigned lanes = lanes_at_most(scores, limit);
    for (std::size_t part = 0; part < panel_vectors; ++part) {
      hn::StoreU(scores[part], tag, &values[part * float_lanes]);
      scores[part] = hn::IfThenElse(hn::Le(scores[part], hn::Set(tag, limit)),
                                    hn::Set(tag, infinity), scores[part]);
    }
    for (; lanes != 0; lanes &= lanes - 1) {
      const auto lane = static_cast<std::size_t>(std::countr_zero(lanes));
      add_rival(item, static_cast<std::int32_t>(first_slot + lane), values[lane]);
    }
    return least_by_lane(scores);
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
  bool vnni_;
  std::vector<std::int32_t> items_;  // The points that the step at hand works on.
  std::vector<std::int32_t> own_slots_;
  std::vector<float> own_scores_;
  std::vector<float> best_scores_;
  std::vector<float> rival_limits_;
  std::vector<float> reaches_;  // A group whose lower bound is beyond this needs no search.
  std::vector<float> group_scores_;
  std::vector<std::int32_t> latest_rivals_;
  std::vector<Rival> rivals_;
  Matrix<float> least_scores_;  // By place in items_: of the group's centers that aren't rivals.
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
  std::vector<std::int32_t> items(masks.size());
  std::iota(items.begin(), items.end(), 0);
  const auto use = [&](std::size_t item, const PanelDots& dots) HWY_ATTR {
    PanelScores scores;
    for (std::size_t part = 0; part < panel_vectors; ++part) {
      scores[part] = scores_from(tag, dots[part], state.codes.steps[first + item],
                                 state.codebook.codes, part * float_lanes);
    }
    masks[item] = static_cast<std::uint16_t>(lanes_at_most(scores, limits[item]));
  };
  for_panel_dots(state.codes, first, items, state.codebook, 0, active_simd() == Simd::avx512_vnni,
                 use);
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
