#pragma once
#include "whorl/core/random.hpp"
#include "whorl/learn/lda/count_lists.hpp"

/// Sampling one document while the words' counts stand still. Weights are integers, so the CPU and
/// the GPU draw the same topics however they add them up.
namespace whorl::lda {
/// A count that needs more bits has several entries.
struct Entry {
  Topic topic = 0;
  std::uint16_t times = 0;
};

struct FrozenRule {
  static constexpr std::uint32_t no_topic = UINT32_MAX;

  /// What makes the weights of a document's token add up to less than 2^63.
  [[nodiscard]] WHORL_PORTABLE float scale_for(std::size_t tokens) const {
    return 0x1p62F / (static_cast<float>(tokens) + alpha_sum);
  }
  /// What each time that a word has `topic` weighs, in a document that has it so many `times`.
  [[nodiscard]] WHORL_PORTABLE float pull(std::uint32_t topic, std::int32_t times,
                                          float scale) const {
    return (static_cast<float>(times) + alpha[topic]) * inverse[topic] * scale;
  }
  /// An entry's weight, without the token itself if the entry counts it.
  [[nodiscard]] WHORL_PORTABLE static std::int64_t weight(Entry entry, std::uint32_t own_topic,
                                                          float pull) {
    return static_cast<std::int64_t>(
        static_cast<float>(entry.times - (entry.topic == own_topic ? 1 : 0)) * pull);
  }
  /// What a topic weighs besides, for any word.
  [[nodiscard]] WHORL_PORTABLE std::int64_t smoothing(float pull) const {
    return static_cast<std::int64_t>(beta * pull) + 1;
  }
  [[nodiscard]] WHORL_PORTABLE static std::int64_t target(std::uint64_t document_key,
                                                          std::size_t token, std::int64_t total) {
    return static_cast<std::int64_t>(RandomStream(document_key + token).below(total));
  }

  std::uint32_t topics = 0;
  const float* alpha = nullptr;
  const float* inverse = nullptr;  ///< 1 / (the topic's tokens + beta × the vocabulary)
  float alpha_sum = 0;
  float beta = 0;
};
}  // namespace whorl::lda
