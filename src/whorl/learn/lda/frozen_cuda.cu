#include <cuda/atomic>

#include "whorl/core/gpu_buffer.hpp"
#include "whorl/core/simt.cuh"
#include "whorl/learn/lda/frozen.hpp"

namespace whorl::lda {
namespace on_gpu {
using simt::warp_lanes;

/// A warp shares out a list of weights, each lane taking a run of it.
template <class Weight>
class WarpList {
 public:
  WHORL_DEVICE WarpList(unsigned lane, std::size_t length, const Weight& weight) : weight_(weight) {
    const std::size_t each = (length + warp_lanes - 1) / warp_lanes;
    first_ = lane * each;
    for (std::size_t at = first_; at < first_ + each && at < length; ++at) own_ += weight(at);
    total_ = own_;
    for (unsigned distance = 1; distance < warp_lanes; distance *= 2) {
      const std::int64_t other = simt::shuffle_xor<warp_lanes>(total_, distance);
      if ((lane & distance) != 0) before_ += other;
      total_ += other;
    }
  }

  [[nodiscard]] WHORL_DEVICE std::int64_t total() const { return total_; }
  [[nodiscard]] WHORL_DEVICE bool holds(std::int64_t target) const {
    return before_ <= target && target < before_ + own_;
  }
  /// For the lane that holds it.
  [[nodiscard]] WHORL_DEVICE std::size_t find(std::int64_t target) const {
    std::size_t at = first_;
    for (std::int64_t sum = before_ + weight_(at); sum <= target; sum += weight_(at)) ++at;
    return at;
  }

 private:
  Weight weight_;
  std::size_t first_ = 0;
  std::int64_t own_ = 0;
  std::int64_t before_ = 0;
  std::int64_t total_ = 0;
};

/// A warp for each document, whose counts it rebuilds in shared memory. It draws the tokens of the
/// words that are on the GPU.
struct SampleDocuments {
  static constexpr unsigned threads = warp_lanes;

  struct Shared {
    std::int64_t smoothing;
  };

  WHORL_DEVICE void operator()(simt::Place place) const {
    Shared& shared = *static_cast<Shared*>(place.shared);
    auto* const counts = reinterpret_cast<std::int32_t*>(&shared + 1);
    const std::size_t first = starts[place.block] - starts[0];
    const std::size_t length = starts[place.block + 1] - starts[place.block];
    const float scale = rule.scale_for(length);
    const auto pull = [&](std::uint32_t topic) { return rule.pull(topic, counts[topic], scale); };
    const auto smoothing = [&](std::size_t topic) {
      return rule.smoothing(pull(static_cast<std::uint32_t>(topic)));
    };
    const auto change = [&](Topic topic, std::int32_t by) {
      shared.smoothing -= smoothing(topic);
      counts[topic] += by;
      shared.smoothing += smoothing(topic);
    };

    for (std::uint32_t topic = place.thread; topic < rule.topics; topic += threads)
      counts[topic] = 0;
    simt::sync_block();
    for (std::size_t token = place.thread; token < length; token += threads)
      cuda::atomic_ref<std::int32_t, cuda::thread_scope_block>(counts[topics[first + token]])
          .fetch_add(1, cuda::memory_order_relaxed);
    simt::sync_block();
    const std::int64_t smoothing_total = WarpList(place.thread, rule.topics, smoothing).total();
    if (place.thread == 0) shared.smoothing = smoothing_total;

    const std::uint64_t document_key = TokensByDocument::key_of(key, place.block);
    for (std::size_t token = 0; token < length; ++token) {
      const std::size_t word = words[first + token] - first_word;
      if (word >= word_count) continue;
      const Topic old = topics[first + token];
      if (place.thread == 0) change(old, -1);
      simt::sync_block();
      const Entry* const list = entries + (lists[word] - lists[0]);
      const WarpList listed(place.thread, lists[word + 1] - lists[word], [&](std::size_t at) {
        return FrozenRule::weight(list[at], old, pull(list[at].topic));
      });
      const std::int64_t target =
          FrozenRule::target(document_key, token, listed.total() + shared.smoothing);
      if (listed.holds(target)) topics[first + token] = list[listed.find(target)].topic;
      if (target >= listed.total()) {
        const WarpList rest(place.thread, rule.topics, smoothing);
        if (rest.holds(target - listed.total()))
          topics[first + token] = static_cast<Topic>(rest.find(target - listed.total()));
      }
      simt::sync_block();
      if (place.thread == 0) change(topics[first + token], 1);
    }
  }

  FrozenRule rule;
  std::size_t first_word;
  std::size_t word_count;
  const std::size_t* lists;
  const Entry* entries;
  const std::size_t* starts;
  const std::uint32_t* words;
  Topic* topics;
  std::uint64_t key;
};
}  // namespace on_gpu

// A document's tokens stand by word, so taking the words in runs changes no draw.
void sample_frozen(Gpu& gpu, const FrozenModel& model, const TokensByDocument& tokens) {
  const auto alpha = to_gpu(gpu, model.alpha);
  const auto inverse = to_gpu(gpu, model.inverse);
  FrozenRule rule = model.rule();
  rule.alpha = alpha.data();
  rule.inverse = inverse.data();
  const auto shared_bytes = static_cast<int>(sizeof(on_gpu::SampleDocuments::Shared) +
                                             rule.topics * sizeof(std::int32_t));
  for (Range words; words.end < model.words.rows();) {
    words = fitting_rows(model.words.starts(), words.end, sizeof(Entry), 0, gpu.free_bytes() / 2);
    const auto lists = to_gpu(gpu, model.words.starts().subspan(words.begin, words.size() + 1));
    const auto entries = to_gpu(gpu, items_of(model.words.entries(), model.words.starts(), words));
    for (Range documents; documents.end + 1 < tokens.starts.size();) {
      documents = fitting_rows(tokens.starts, documents.end, sizeof(std::uint32_t) + sizeof(Topic),
                               0, gpu.free_bytes() * 7 / 8);
      const std::span<Topic> drawn = items_of(tokens.topics, tokens.starts, documents);
      gpu.require_room(drawn.size() * (sizeof(std::uint32_t) + sizeof(Topic)),
                       "the longest document");
      const auto starts = to_gpu(gpu, tokens.starts.subspan(documents.begin, documents.size() + 1));
      const auto own_words = to_gpu(gpu, items_of(tokens.words, tokens.starts, documents));
      const auto topics = to_gpu(gpu, drawn);
      simt::launch(gpu, documents.size(),
                   on_gpu::SampleDocuments{rule, words.begin, words.size(), lists.data(),
                                           entries.data(), starts.data(), own_words.data(),
                                           topics.data(), tokens.key + documents.begin},
                   shared_bytes);
      gpu.download(topics.data(), std::as_writable_bytes(drawn));
    }
  }
}
}  // namespace whorl::lda
