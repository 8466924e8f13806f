#pragma once
#include <numeric>

#include "whorl/core/buffer.hpp"
#include "whorl/sequence/search/protein/stages.hpp"

namespace whorl::search::protein {
/// Positions by word, which is three letters of five bits.
class WordIndex {
 public:
  static constexpr std::size_t words = 1 << 5 * seed_letters;

  /// for_each(add) calls add(word, position), and must do the same twice.
  template <class ForEach>
  explicit WordIndex(const ForEach& for_each) : starts_(words + 2) {
    for_each([&](std::size_t word, std::uint32_t /*position*/) { ++starts_[word + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    positions_ = Buffer<std::uint32_t>(starts_.back());
    for_each([&](std::size_t word, std::uint32_t position) {
      positions_[starts_[word + 1]++] = position;
    });
  }

  [[nodiscard]] std::span<const std::uint32_t> of(std::size_t word) const {
    return {positions_.data() + starts_[word], positions_.data() + starts_[word + 1]};
  }

 private:
  std::vector<std::uint32_t> starts_;
  Buffer<std::uint32_t> positions_;
};

/// For each word, where the queries of a tile score the seeds' threshold with it.
class Neighbourhoods : public WordIndex {
 public:
  explicit Neighbourhoods(const Tables& tables);

  /// Where each letter of the queries has its scores.
  std::vector<std::uint16_t> rows;
};

[[nodiscard]] WordIndex index_subjects(const Tables& tables);
}  // namespace whorl::search::protein
