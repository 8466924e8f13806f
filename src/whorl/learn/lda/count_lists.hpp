#pragma once
#include "whorl/learn/lda/lda.hpp"

namespace whorl::lda {
using Topic = std::uint16_t;

/// For each of some words or documents: the topics that it has and their counts, in any order. A
/// list that has all topics, as only the dense sampler uses them, ascends and may have zeros.
struct CountLists {
  /// Kernels read whole vectors, so so many entries follow the last list.
  static constexpr std::size_t padding = 32;

  struct Head {
    std::size_t start = 0;
    std::size_t length = 0;
  };

  CountLists() = default;
  /// Empty lists, where list i can hold `tokens_of(i)` tokens.
  template <class TokensOf>
  CountLists(std::size_t lists, std::size_t topic_count, const TokensOf& tokens_of,
             const Memory& memory)
      : heads(lists, memory) {
    std::size_t size = 0;
    for (std::size_t list = 0; list < lists; ++list) {
      heads[list].start = size;
      // One more, as kernels write an entry before they know that they keep it.
      size += std::min<std::size_t>(tokens_of(list), topic_count) + 1;
    }
    topics = Buffer<Topic>(size + padding, memory);
    counts = Buffer<std::int32_t>(size + padding, memory);
  }

  void append(std::size_t list, Count count) {
    const std::size_t at = heads[list].start + heads[list].length++;
    topics[at] = static_cast<Topic>(count.of);
    counts[at] = static_cast<std::int32_t>(count.times);
  }
  template <class Visit>
  void for_each(std::size_t list, const Visit& visit) const {
    const auto [start, length] = heads[list];
    for (std::size_t at = start; at < start + length; ++at) {
      if (counts[at] > 0) visit(Count{topics[at], static_cast<std::uint32_t>(counts[at])});
    }
  }
  [[nodiscard]] std::size_t room_of(std::size_t list) const {
    const std::size_t end =
        list + 1 < heads.size() ? heads[list + 1].start : topics.size() - padding;
    return end - heads[list].start - 1;
  }
  void prefetch(std::size_t list) const {
    __builtin_prefetch(&topics[heads[list].start]);
    __builtin_prefetch(&counts[heads[list].start]);
  }
  [[nodiscard]] std::size_t bytes() const {
    return heads.size() * sizeof(Head) + topics.size() * (sizeof(Topic) + sizeof(std::int32_t));
  }

  Buffer<Head> heads;
  Buffer<Topic> topics;
  Buffer<std::int32_t> counts;
};

/// Counts topics in time that doesn't depend on how many there could be.
class TopicCounter {
 public:
  explicit TopicCounter(std::size_t topics) : counts_(topics), seen_(topics + 1) {}

  void add(std::size_t topic, std::uint32_t times = 1) {
    seen_[size_] = static_cast<Topic>(topic);
    size_ += counts_[topic] == 0 ? 1 : 0;
    counts_[topic] += times;
  }
  [[nodiscard]] std::size_t size() const { return size_; }
  void sort() { std::ranges::sort(std::span(seen_).first(size_)); }
  /// Hands over the counts, in the order in which their topics came, and starts anew.
  template <class Take>
  void drain(const Take& take) {
    for (const Topic topic : std::span(seen_).first(std::exchange(size_, 0)))
      take(Count{topic, std::exchange(counts_[topic], 0)});
  }

 private:
  std::vector<std::uint32_t> counts_;
  std::vector<Topic> seen_;
  std::size_t size_ = 0;
};
}  // namespace whorl::lda
