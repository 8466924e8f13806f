#include "whorl/learn/lda/sampler.hpp"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/learn/lda/sampler_cpu.cpp"
#include <hwy/foreach_target.h>

#include "whorl/learn/lda/dense_sampler-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::lda::HWY_NAMESPACE {
/// A workspace's arrays, in a form that stays in registers.
struct WordState {
  WordState(const Visit& visit, Workspace& workspace)
      : is_exact(visit.is_exact),
        beta(workspace.beta),
        beta_sum(workspace.beta_sum),
        totals(workspace.totals.data()),
        inverse(workspace.inverse.data()),
        counts(workspace.word_counts.data()),
        shares(workspace.word_shares.data()) {
    for (std::size_t topic = 0; topic < workspace.topics; ++topic)
      inverse[topic] = 1 / (static_cast<float>(totals[topic]) + beta_sum);
    for (std::size_t topic = 0; topic < workspace.topics; ++topic)
      shares[topic] = beta * inverse[topic];
  }

  HWY_INLINE void set(std::size_t topic, std::int32_t count) const {
    counts[topic] = count;
    shares[topic] = (static_cast<float>(count) + beta) * inverse[topic];
  }
  HWY_INLINE void add(std::size_t topic, std::int32_t change) const {
    totals[topic] += change;
    if (is_exact) inverse[topic] = 1 / (static_cast<float>(totals[topic]) + beta_sum);
    set(topic, counts[topic] + change);
  }

  bool is_exact;
  float beta;
  float beta_sum;
  std::int64_t* totals;
  float* inverse;
  std::int32_t* HWY_RESTRICT counts;
  float* HWY_RESTRICT shares;
};

/// alpha × the word's share of each topic, and sums of those in two levels. They are integers, so
/// that the sums neither drift nor depend on the order of the changes.
class PriorTree {
 public:
  static constexpr std::size_t fan = 32;

  explicit PriorTree(Workspace& workspace)
      : alpha_(workspace.alpha.data()),
        scale_(0x1p62F / workspace.alpha_sum),
        leaves_(workspace.prior_tree.data()),
        twigs_(leaves_ + workspace.topics),
        boughs_(twigs_ + divide_up(workspace.topics, fan)) {
    std::ranges::fill(workspace.prior_tree, 0);
    for (std::size_t topic = 0; topic < workspace.topics; ++topic)
      set(topic, workspace.word_shares[topic]);
  }

  HWY_INLINE void set(std::size_t topic, float share) {
    const auto weight = static_cast<std::int64_t>(alpha_[topic] * scale_ * share) + 1;
    const std::int64_t change = weight - std::exchange(leaves_[topic], weight);
    twigs_[topic / fan] += change;
    boughs_[topic / fan / fan] += change;
    total_ += change;
  }
  [[nodiscard]] HWY_INLINE float total() const { return static_cast<float>(total_) / scale_; }

  HWY_INLINE std::size_t draw(RandomStream& random) const {
    auto rest = static_cast<std::int64_t>(random.below(total_));
    std::size_t at = 0;
    for (; rest >= boughs_[at]; ++at) rest -= boughs_[at];
    for (at *= fan; rest >= twigs_[at]; ++at) rest -= twigs_[at];
    for (at *= fan; rest >= leaves_[at]; ++at) rest -= leaves_[at];
    return at;
  }

 private:
  const float* alpha_;
  float scale_;
  std::int64_t* leaves_;
  std::int64_t* twigs_;
  std::int64_t* boughs_;
  std::int64_t total_ = 0;
};

/// Weighs the topics that the document has, and leaves the rest to the tree. While the word and the
/// document stay the same, it changes only the two weights that each token moves.
class SparseSampler {
 public:
  SparseSampler(const Visit& visit, Workspace& workspace, CountLists& documents)
      : word(visit, workspace),
        tree_(workspace),
        documents_(documents),
        weights_(workspace.weights.data()) {}

  HWY_INLINE void set(std::size_t topic, std::int32_t count) {
    word.set(topic, count);
    tree_.set(topic, word.shares[topic]);
  }
  HWY_INLINE void end_word() { repeats_left_ = 0; }
  HWY_INLINE void prefetch(std::size_t document) const {
    const std::size_t start = documents_.heads[document].start;
    hwy::Prefetch(&documents_.topics[start]);
    hwy::Prefetch(&documents_.counts[start]);
    hwy::Prefetch(&documents_.counts[start + 16]);
  }

  HWY_INLINE Topic draw(std::size_t document, Topic old, RandomStream& random) {
    CountLists::Head& head = documents_.heads[document];
    const bool is_repeat = repeats_left_ > 0 && head_ == &head;
    // Rounding errors add up in the lanes' sums, so they are made anew now and then.
    repeats_left_ = is_repeat ? repeats_left_ - 1 : 32;
    head_ = &head;
    topics_ = &documents_.topics[head.start];
    counts_ = &documents_.counts[head.start];
    const std::size_t from = find(old);
    add(from, -1);
    if (is_repeat) {
      weigh(from);
    } else {
      weigh_all();
    }

    std::size_t to = pick(random);
    const Topic topic = to < head.length ? topics_[to] : static_cast<Topic>(tree_.draw(random));
    if (to >= head.length) to = find(topic);
    if (to >= head.length) {
      to = counts_[from] == 0 ? from : head.length++;
      if (to != from) weights_[to] = 0;
      topics_[to] = topic;
      counts_[to] = 0;
    }
    add(to, 1);
    weigh(to);
    if (counts_[from] == 0) close_gap(from);
    return topic;
  }

  WordState word;

 private:
  /// The list's length or more if it lacks the topic.
  [[nodiscard]] HWY_INLINE std::size_t find(Topic topic) const {
    const hn::CappedTag<Topic, CountLists::padding> tag;
    for (std::size_t at = 0; at < head_->length; at += hn::Lanes(tag)) {
      const auto lane =
          hn::FindFirstTrue(tag, hn::Eq(hn::LoadU(tag, topics_ + at), hn::Set(tag, topic)));
      if (lane >= 0) return at + lane;
    }
    return head_->length;
  }

  HWY_INLINE void add(std::size_t at, std::int32_t change) {
    counts_[at] += change;
    word.add(topics_[at], change);
    tree_.set(topics_[at], word.shares[topics_[at]]);
  }

  HWY_INLINE void weigh(std::size_t at) {
    const float weight = static_cast<float>(counts_[at]) * word.shares[topics_[at]];
    sums_[at % logical_lanes] += weight - std::exchange(weights_[at], weight);
  }

  HWY_INLINE void weigh_all() {
    const Floats tag;
    const auto length = hn::Set(Ints{}, static_cast<std::int32_t>(head_->length));
    LaneSums sums = no_sums();
    for (std::size_t group = 0; group < head_->length; group += logical_lanes) {
      for (std::size_t part = 0; part < parts; ++part) {
        const std::size_t at = group + part * lanes;
        const auto place =
            hn::Add(hn::Iota(Ints{}, 0), hn::Set(Ints{}, static_cast<std::int32_t>(at)));
        const auto counts = hn::IfThenElseZero(hn::Lt(place, length), load_ints(counts_ + at));
        const auto weights = hn::Mul(hn::ConvertTo(tag, counts),
                                     hn::GatherIndex(tag, word.shares, load_ints(topics_ + at)));
        hn::Store(weights, tag, weights_ + at);
        sums.part[part] = hn::Add(sums.part[part], weights);
      }
    }
    for (std::size_t part = 0; part < parts; ++part)
      hn::Store(sums.part[part], tag, sums_ + part * lanes);
  }

  /// The list's length or more if the draw falls to the tree.
  HWY_INLINE std::size_t pick(RandomStream& random) const {
    const Floats tag;
    const RunningSums running(load_sums(sums_));
    const float listed = hn::GetLane(running.total());
    const float target = (listed + tree_.total()) * random.uniform_float();
    if (target >= listed) return head_->length;
    std::size_t at = running.find(hn::Set(tag, target));
    for (float rest = target - running.before(at);
         at + logical_lanes < head_->length && rest >= weights_[at]; at += logical_lanes) {
      rest -= weights_[at];
    }
    return at;
  }

  HWY_INLINE void close_gap(std::size_t gap) {
    const std::size_t last = --head_->length;
    topics_[gap] = topics_[last];
    counts_[gap] = counts_[last];
    sums_[last % logical_lanes] -= weights_[last];
    weigh(gap);
  }

  PriorTree tree_;
  CountLists& documents_;
  float* weights_;
  CountLists::Head* head_ = nullptr;
  Topic* topics_ = nullptr;
  std::int32_t* counts_ = nullptr;
  int repeats_left_ = 0;
  alignas(64) float sums_[logical_lanes] = {};
};

template <class Number>
HWY_NOINLINE void sample_dense(const Visit& visit, Matrix<Number>& documents,
                               Workspace& workspace) {
  DenseSampler<Number>(visit, documents, workspace).sample();
}

HWY_NOINLINE void sample_sparse(const Visit& visit, CountLists& documents, Workspace& workspace) {
  constexpr std::size_t tokens_ahead = 4;
  SparseSampler sampler(visit, workspace, documents);
  const Cell cell = visit.cell;
  RandomStream random(visit.key);
  std::size_t token = 0;
  for (const Run run : cell.runs) {
    visit.words->for_each(run.place - visit.first_place, [&](Count count) HWY_ATTR {
      sampler.set(count.of, static_cast<std::int32_t>(count.times));
    });
    const std::size_t first = token;
    for (; token < first + run.tokens; ++token) {
      sampler.prefetch(cell.documents[std::min(token + tokens_ahead, cell.tokens - 1)]);
      cell.topics[token] = sampler.draw(cell.documents[token], cell.topics[token], random);
    }
    relist(visit, run, cell.topics + first, [&](Topic topic) HWY_ATTR {
      const std::int32_t count = sampler.word.counts[topic];
      sampler.set(topic, 0);
      return count;
    });
    sampler.end_word();
  }
}

void sample_cell(const Visit& visit, DocumentTopics& documents, Workspace& workspace) {
  if (auto* narrow = std::get_if<Matrix<std::uint16_t>>(&documents)) {
    sample_dense(visit, *narrow, workspace);
  } else if (auto* wide = std::get_if<Matrix<std::int32_t>>(&documents)) {
    sample_dense(visit, *wide, workspace);
  } else {
    sample_sparse(visit, std::get<CountLists>(documents), workspace);
  }
}
}  // namespace whorl::lda::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::lda {
Workspace::Workspace(std::size_t topic_count)
    : topics(topic_count),
      alpha(round_up(topics, logical_lanes)),
      totals(alpha.size()),
      inverse(alpha.size()),
      word_counts(alpha.size()),
      word_shares(alpha.size()),
      weights(alpha.size()),
      prior_tree(alpha.size() * 9 / 8 + 2) {}

void Workspace::adopt(const Priors& priors, std::size_t words) {
  std::ranges::copy(priors.alpha, alpha.begin());
  alpha_sum = static_cast<float>(std::accumulate(priors.alpha.begin(), priors.alpha.end(), 0.0));
  beta = static_cast<float>(priors.beta);
  beta_sum = static_cast<float>(priors.beta * static_cast<double>(words));
}

HWY_EXPORT(sample_cell);
void sample_cell(const Visit& visit, DocumentTopics& documents, Workspace& workspace) {
  HWY_DYNAMIC_DISPATCH(sample_cell)(visit, documents, workspace);
}
}  // namespace whorl::lda
#endif
