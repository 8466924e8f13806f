// The sampler for few topics. Included once per instruction set.
#if defined(WHORL_LDA_DENSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WHORL_LDA_DENSE_INL
#undef WHORL_LDA_DENSE_INL
#else
#define WHORL_LDA_DENSE_INL
#endif

#include <bit>
#include <numeric>

#include "whorl/learn/lda/lanes-inl.hpp"

#define WHORL_EACH_STREAM _Pragma("GCC unroll 4") for (std::size_t one = 0; one < count; ++one)

HWY_BEFORE_NAMESPACE();
namespace whorl::lda::HWY_NAMESPACE {
/// Weighs all topics, and finds first the lane and then the group. Each draw must wait for the last
/// one's counts, so several streams, each at another word and document, take their steps together.
template <class Number>
class DenseSampler {
 public:
  DenseSampler(const Visit& visit, Matrix<Number>& documents, Workspace& workspace)
      : visit_(visit),
        documents_(documents.values().data()),
        columns_(documents.columns()),
        topics_(workspace.topics),
        beta_(workspace.beta),
        workspace_(workspace),
        random_(visit.key) {
    std::copy_n(workspace.alpha.begin(), columns_, alpha_);
    for (std::size_t topic = 0; topic < topics_; ++topic) inverse_[topic] = inverse_of(topic);
    for (Stream& stream : streams_) {
      spread_out(stream);
      std::fill(stream.so_far, stream.so_far + std::bit_ceil(columns_), INFINITY);
    }
  }

  HWY_INLINE void sample() {
    if (visit_.is_exact) {
      for (Stream& only = streams_[0]; only.token < only.end || next_run(only);)
        step<1, true>({&only});
    }
    for (std::array<Stream*, most_streams> ready{}; !visit_.is_exact;) {
      constexpr std::size_t count = most_streams;
      std::size_t size = 0;
      std::array<std::uint32_t, count> taken{};
      WHORL_EACH_STREAM {
        Stream& stream = streams_[one];
        const bool has_token = stream.token < stream.end || next_run(stream);
        taken[one] = has_token ? visit_.cell.documents[stream.token] : UINT32_MAX;
        bool is_free = has_token;
        for (std::size_t other = 0; other < one; ++other) is_free &= taken[other] != taken[one];
        if (is_free) ready[size++] = &stream;
      }
      if (size == count) step<count, false>({streams_, streams_ + 1, streams_ + 2, streams_ + 3});
      if (size == 3) step<3, false>(ready);
      if (size == 2) step<2, false>(ready);
      if (size == 1) step<1, false>(ready);
      if (size == 0) break;
    }
    for (std::size_t topic = 0; topic < topics_; ++topic)
      workspace_.totals[topic] += changes_[topic];
  }

 private:
  static constexpr std::size_t most_streams = 4;
  static constexpr std::size_t room = most_dense_topics;

  struct alignas(64) Stream {
    std::int32_t counts[room] = {};
    float shares[room];  ///< (count + beta) × inverse
    float so_far[room];  ///< Sums in each lane.
    Run run;
    std::size_t token = 0;
    std::size_t end = 0;
    bool is_full = false;
  };

  [[nodiscard]] HWY_INLINE float inverse_of(std::size_t topic, std::int32_t own = 0) const {
    return 1 / (static_cast<float>(workspace_.totals[topic] + changes_[topic] + own) +
                workspace_.beta_sum);
  }

  HWY_INLINE void set(Stream& stream, std::size_t topic, std::int32_t count) const {
    stream.shares[topic] = (static_cast<float>(count) + beta_) * inverse_[topic];
    stream.counts[topic] = count;
  }

  HWY_INLINE void spread_out(Stream& stream) const {
    const Floats tag;
    for (std::size_t at = 0; at < columns_; at += lanes) {
      const auto counts = hn::ConvertTo(tag, load_ints(stream.counts + at));
      hn::Store(hn::Mul(hn::Add(counts, hn::Set(tag, beta_)), hn::Load(tag, inverse_ + at)), tag,
                stream.shares + at);
    }
  }

  /// While a word is open, its counts are missing from `changes_`.
  HWY_INLINE void open_word(Stream& stream) {
    const std::size_t list = stream.run.place - visit_.first_place;
    const auto [start, length] = visit_.words->heads[list];
    const Topic* const topics = &visit_.words->topics[start];
    const std::int32_t* const counts = &visit_.words->counts[start];
    const bool is_full = length == topics_;
    if (is_full) {
      std::copy_n(counts, length, stream.counts);
    } else if (stream.is_full) {
      std::fill_n(stream.counts, columns_, 0);
    }
    if (is_full || stream.is_full) spread_out(stream);
    stream.is_full = is_full;
    if (is_full) return add_to_changes(stream, -1);
    for (std::size_t at = 0; at < length; ++at) {
      const std::size_t topic = topics[at];
      const std::int32_t count = counts[at];
      changes_[topic] -= count;
      set(stream, topic, count);
    }
  }

  HWY_INLINE void add_to_changes(const Stream& stream, std::int32_t sign) {
    for (std::size_t topic = 0; topic < columns_; ++topic)
      changes_[topic] += sign * std::int64_t{stream.counts[topic]};
  }

  /// A list that has room for all topics gets them all, since it can then be copied.
  HWY_INLINE void close_word(Stream& stream) {
    const std::size_t list = stream.run.place - visit_.first_place;
    CountLists* const changed = visit_.changed_words;
    const auto [start, length] = visit_.words->heads[list];
    if (stream.is_full || (changed != nullptr && changed->room_of(list) >= topics_)) {
      add_to_changes(stream, 1);
      if (changed != nullptr) {
        if (!stream.is_full)
          std::iota(&changed->topics[start], &changed->topics[start + topics_], 0);
        std::copy_n(stream.counts, topics_, &changed->counts[start]);
        changed->heads[list].length = topics_;
      }
      stream.is_full = true;
      return;
    }
    relist(visit_, stream.run, visit_.cell.topics + stream.end - stream.run.tokens,
           [&](Topic topic) HWY_ATTR {
             const std::int32_t count = stream.counts[topic];
             changes_[topic] += count;
             set(stream, topic, 0);
             return count;
           });
  }

  HWY_NOINLINE bool next_run(Stream& stream) {
    const std::span runs = visit_.cell.runs;
    if (stream.run.tokens > 0) close_word(stream);
    stream.run = runs_taken_ < runs.size() ? runs[runs_taken_++] : Run{};
    if (stream.run.tokens == 0) return false;
    stream.token = tokens_taken_;
    stream.end = tokens_taken_ += stream.run.tokens;
    if (runs_taken_ < runs.size()) {
      visit_.words->prefetch(runs[runs_taken_].place - visit_.first_place);
      prefetch(stream.end);
    }
    open_word(stream);
    return true;
  }

  HWY_INLINE void prefetch(std::size_t token) const {
    const Number* const row =
        documents_ + columns_ * visit_.cell.documents[std::min(token, visit_.cell.tokens - 1)];
    hwy::Prefetch(row);
  }

  /// Loads come before stores, so that none waits to learn where a store goes.
  template <std::size_t count, bool is_exact>
  HWY_INLINE void add(const std::array<Stream*, most_streams>& streams, Number* const* rows,
                      const std::size_t* topics, std::int32_t change) {
    std::int32_t of_word[count];
    Number of_document[count];
    float inverse[count];
    WHORL_EACH_STREAM {
      of_word[one] = streams[one]->counts[topics[one]] + change;
      of_document[one] = rows[one][topics[one]] + change;
      if (is_exact) inverse_[topics[one]] = inverse_of(topics[one], of_word[one]);
      inverse[one] = inverse_[topics[one]];
    }
    WHORL_EACH_STREAM {
      rows[one][topics[one]] = of_document[one];
      streams[one]->counts[topics[one]] = of_word[one];
      streams[one]->shares[topics[one]] = (static_cast<float>(of_word[one]) + beta_) * inverse[one];
    }
  }

  /// With the weights laid round a circle, a point in the old topic's arc is turned by 3/8 to 5/8.
  /// That keeps their distribution as a fresh point would, but topics move sooner.
  HWY_INLINE hn::Vec<Floats> across_from(std::size_t old, const Number* row, const Stream& stream,
                                         const RunningSums& running) {
    const Floats tag;
    const std::uint64_t bits = random_.bits();
    const float within = static_cast<float>(static_cast<std::int32_t>(bits >> 40)) * 0x1p-24F;
    const float turn =
        static_cast<float>(static_cast<std::int32_t>(bits & 0xffffff)) * 0x1p-26F + 0.375F;
    const float arc = (static_cast<float>(row[old]) + alpha_[old]) * stream.shares[old];
    const float from = running.before(old % logical_lanes) + stream.so_far[old] + within * arc;
    const auto total = running.total();
    const auto to = hn::Add(hn::Set(tag, from), hn::Mul(total, hn::Set(tag, turn)));
    return hn::Sub(to, hn::IfThenElseZero(hn::Ge(to, total), total));
  }

  template <std::size_t count, bool is_exact>
  HWY_INLINE void step(const std::array<Stream*, most_streams> streams) {
    const Floats tag;
    const std::size_t columns = columns_;
    Number* rows[count];
    std::size_t topics[count];
    WHORL_EACH_STREAM {
      rows[one] = documents_ + columns * visit_.cell.documents[streams[one]->token];
      topics[one] = visit_.cell.topics[streams[one]->token];
      prefetch(streams[one]->token + 1);
    }
    add<count, is_exact>(streams, rows, topics, -1);

    LaneSums sums[count];
    WHORL_EACH_STREAM sums[one] = no_sums();
    for (std::size_t group = 0; group < columns; group += logical_lanes) {
      _Pragma("GCC unroll 4") for (std::size_t part = 0; part < parts; ++part) {
        const std::size_t at = group + part * lanes;
        const auto alpha = hn::Load(tag, alpha_ + at);
        WHORL_EACH_STREAM {
          auto& sum = sums[one].part[part];
          hn::Store(sum, tag, streams[one]->so_far + at);
          const auto pull = hn::Add(hn::ConvertTo(tag, load_ints(rows[one] + at)), alpha);
          sum = hn::Add(sum, hn::Mul(pull, hn::Load(tag, streams[one]->shares + at)));
        }
      }
    }

    // Floats that are not negative have the order of their bits.
    std::int32_t rests[count];
    WHORL_EACH_STREAM {
      const RunningSums running(sums[one]);
      const auto target = across_from(topics[one], rows[one], *streams[one], running);
      topics[one] = running.find(target);
      rests[one] = std::bit_cast<std::int32_t>(hn::GetLane(target) - running.before(topics[one]));
    }
    for (std::size_t leap = std::bit_ceil(columns) / 2; leap >= logical_lanes; leap /= 2) {
      WHORL_EACH_STREAM {
        const auto before = std::bit_cast<std::int32_t>(streams[one]->so_far[topics[one] + leap]);
        topics[one] += leap & -static_cast<std::size_t>(before <= rests[one]);
      }
    }
    WHORL_EACH_STREAM topics[one] = std::min(topics[one], topics_ - 1);
    add<count, is_exact>(streams, rows, topics, 1);
    WHORL_EACH_STREAM visit_.cell.topics[streams[one]->token++] = static_cast<Topic>(topics[one]);
  }

  Stream streams_[most_streams];
  alignas(64) float alpha_[room];
  alignas(64) float inverse_[room] = {};  // 1 / (the topic's tokens + beta × the vocabulary)
  std::int64_t changes_[room] = {};
  const Visit visit_;
  Number* documents_;
  std::size_t columns_;
  std::size_t topics_;
  float beta_;
  Workspace& workspace_;
  RandomStream random_;
  std::size_t runs_taken_ = 0;
  std::size_t tokens_taken_ = 0;
};
}  // namespace whorl::lda::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#undef WHORL_EACH_STREAM
#endif
