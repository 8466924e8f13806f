// What the dense and the sparse sampler share. Included once per instruction set.
#if defined(WHORL_LDA_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WHORL_LDA_LANES_INL
#undef WHORL_LDA_LANES_INL
#else
#define WHORL_LDA_LANES_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "whorl/core/random.hpp"
#include "whorl/learn/lda/sampler.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::lda::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, logical_lanes>;
using Ints = hn::RebindToSigned<Floats>;
constexpr std::size_t lanes = hn::MaxLanes(Floats{});
constexpr std::size_t parts = logical_lanes / lanes;

/// A sum of weights in each logical lane.
struct LaneSums {
  hn::Vec<Floats> part[parts];
};

HWY_INLINE LaneSums no_sums() {
  LaneSums sums;
  for (auto& part : sums.part) part = hn::Zero(Floats{});
  return sums;
}

HWY_INLINE hn::Vec<Floats> spread(hn::Vec<Floats> values, hn::Vec<Ints> from) {
  return hn::TableLookupLanes(values, hn::IndicesFromVec(Floats{}, from));
}

/// Running sums over the lanes. Their additions are the same for any width of vector: within
/// fours, and then each upper half gets the total of its lower half.
class RunningSums {
 public:
  HWY_INLINE explicit RunningSums(const LaneSums& sums) : sums_(sums) {
    const Floats tag;
    const Ints ints;
    for (auto& part : sums_.part) {
      part = hn::Add(part, hn::ShiftLeftLanes<1>(tag, part));
      part = hn::Add(part, hn::ShiftLeftLanes<2>(tag, part));
      for (std::int32_t half = 4; half < std::int32_t{lanes}; half *= 2) {
        const auto lane = hn::Iota(ints, 0);
        const auto is_upper = hn::RebindMask(tag, hn::TestBit(lane, hn::Set(ints, half)));
        const auto last = hn::AndNot(hn::Set(ints, half), hn::Or(lane, hn::Set(ints, half - 1)));
        part = hn::IfThenElse(is_upper, hn::Add(part, spread(part, last)), part);
      }
    }
    for (std::size_t half = 1; half < parts; half *= 2) {
      for (std::size_t part = 0; part < parts; ++part) {
        if ((part & half) != 0)
          sums_.part[part] = hn::Add(sums_.part[part], last_of((part | (half - 1)) & ~half));
      }
    }
    for (std::size_t part = 0; part < parts; ++part)
      hn::Store(sums_.part[part], tag, stored_ + logical_lanes + part * lanes);
    stored_[logical_lanes - 1] = 0;
  }

  /// In every lane.
  [[nodiscard]] HWY_INLINE hn::Vec<Floats> total() const { return last_of(parts - 1); }

  /// The lane in which `target` falls.
  [[nodiscard]] HWY_INLINE std::size_t find(hn::Vec<Floats> target) const {
    std::size_t lane = 0;
    for (const auto& part : sums_.part) lane += hn::CountTrue(Floats{}, hn::Le(part, target));
    return std::min(lane, logical_lanes - 1);
  }
  [[nodiscard]] HWY_INLINE float before(std::size_t lane) const {
    return stored_[logical_lanes - 1 + lane];
  }

 private:
  [[nodiscard]] HWY_INLINE hn::Vec<Floats> last_of(std::size_t part) const {
    return spread(sums_.part[part], hn::Set(Ints{}, lanes - 1));
  }

  LaneSums sums_;
  alignas(64) float stored_[2 * logical_lanes];
};

/// A workspace's arrays, in a form that stays in registers.
struct WordState {
  explicit WordState(Workspace& workspace)
      : beta(workspace.beta),
        beta_sum(workspace.beta_sum),
        totals(workspace.totals.data()),
        inverse(workspace.inverse.data()),
        counts(workspace.word_counts.data()),
        shares(workspace.word_shares.data()) {
    for (std::size_t topic = 0; topic < workspace.topics; ++topic) {
      inverse[topic] = 1 / (static_cast<float>(totals[topic]) + beta_sum);
      shares[topic] = beta * inverse[topic];
    }
  }

  HWY_INLINE void set(std::size_t topic, std::int32_t count) const {
    counts[topic] = count;
    shares[topic] = (static_cast<float>(count) + beta) * inverse[topic];
  }
  HWY_INLINE void add(std::size_t topic, std::int32_t change) const {
    totals[topic] += change;
    inverse[topic] = 1 / (static_cast<float>(totals[topic]) + beta_sum);
    set(topic, counts[topic] + change);
  }

  float beta;
  float beta_sum;
  std::int64_t* HWY_RESTRICT totals;
  float* HWY_RESTRICT inverse;
  std::int32_t* HWY_RESTRICT counts;
  float* HWY_RESTRICT shares;
};

/// Spreads each word's list out for `sampler`, has it draw that word's tokens, and lists it again.
template <class Sampler>
HWY_INLINE void sample_runs(const Visit& visit, Sampler& sampler) {
  constexpr std::size_t tokens_ahead = 4;
  const Cell cell = visit.cell;
  RandomStream random(visit.key);
  std::size_t token = 0;
  for (const Run run : cell.runs) {
    const std::size_t list = run.place - visit.first_place;
    const auto [start, length] = visit.words->heads[list];
    const Topic* const had = &visit.words->topics[start];
    const std::int32_t* const counts = &visit.words->counts[start];
    for (std::size_t at = 0; at < length; ++at) sampler.set(had[at], counts[at]);

    const std::size_t first = token;
    for (; token < first + run.tokens; ++token) {
      sampler.prefetch(cell.documents[std::min(token + tokens_ahead, cell.tokens - 1)]);
      cell.topics[token] = sampler.draw(cell.documents[token], cell.topics[token], random);
    }

    // The word now has only topics that it had, or that these tokens have.
    CountLists* const changed = visit.changed_words;
    std::size_t end = start;
    for (const std::span<const Topic> topics :
         {std::span(had, length), {cell.topics + first, run.tokens}}) {
      for (const Topic topic : topics) {
        if (changed != nullptr) {
          changed->topics[end] = topic;
          changed->counts[end] = sampler.word.counts[topic];
          end += sampler.word.counts[topic] > 0 ? 1 : 0;
        }
        sampler.set(topic, 0);
      }
    }
    if (changed != nullptr) changed->heads[list].length = end - start;
    sampler.end_word();
  }
}
}  // namespace whorl::lda::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
