#pragma once
#include "whorl/learn/lda/frozen_rule.hpp"

namespace whorl::lda {
/// The counts of words in topics, as they stand still.
struct FrozenModel {
  FrozenModel(const Priors& priors, std::span<const std::int64_t> totals, std::size_t vocabulary,
              const Memory& memory);

  /// The next word's counts, by ascending topic.
  void add_word(std::span<const Count> counts);
  [[nodiscard]] FrozenRule rule() const {
    return {static_cast<std::uint32_t>(alpha.size()), alpha.data(), inverse.data(), alpha_sum,
            beta};
  }

  SparseRows<Entry> words;
  std::vector<float> alpha;
  std::vector<float> inverse;
  float alpha_sum;
  float beta;
};

/// One document's tokens on the CPU.
class DocumentSampler {
 public:
  explicit DocumentSampler(const FrozenModel& model)
      : model_(model), rule_(model.rule()), counts_(rule_.topics), pulls_(rule_.topics) {}

  /// For a document of so many tokens, of which so far only `topics` have one.
  void start(std::size_t tokens, std::span<const Topic> topics);
  void remove(Topic topic) { change(topic, -1); }
  /// Gives a token a topic. `counted_as` is the one that the model has for it, if any.
  Topic draw(std::uint32_t word, std::uint32_t counted_as, std::uint64_t key, std::size_t token);

 private:
  void change(Topic topic, std::int32_t by);

  const FrozenModel& model_;
  FrozenRule rule_;
  std::vector<std::int32_t> counts_;
  std::vector<float> pulls_;
  std::vector<std::int64_t> so_far_;
  float scale_ = 0;
  std::int64_t smoothing_ = 0;
};

/// Tokens that stand by document, and within one by word.
struct TokensByDocument {
  std::span<const std::size_t> starts;
  std::span<const std::uint32_t> words;
  std::span<Topic> topics;
  std::uint64_t key = 0;  ///< A document's key is made from this plus its number.

  [[nodiscard]] WHORL_PORTABLE static std::uint64_t key_of(std::uint64_t key,
                                                           std::size_t document) {
    return RandomStream(key + document).bits();
  }
};

/// Both draw each token's topic anew, with the same result.
void sample_frozen(const Threads& threads, const FrozenModel& model,
                   const TokensByDocument& tokens);
void sample_frozen(Gpu& gpu, const FrozenModel& model, const TokensByDocument& tokens);

/// A document's counts must fit a block's shared memory.
inline constexpr std::size_t most_topics_on_gpu = 24'000;
}  // namespace whorl::lda
