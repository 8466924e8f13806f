#pragma once
#include "whorl/learn/lda/tokens.hpp"

namespace whorl::lda {
/// How often each word has each topic. A rank holds only the slices that are at its blocks. They
/// travel as lists of their counts above 0, in as few bytes as each number needs.
class WordTopics {
 public:
  WordTopics(Context& context, const Vocabulary& vocabulary, const Grid& grid, std::size_t topics);

  /// Collective. Every rank pushes the counts of its tokens to their slices. The lists end sorted.
  void recount(Tokens& tokens);
  /// Collective. Lists for all places, of which those of this rank's tokens are filled.
  const CountLists& pull(Tokens& tokens);

  [[nodiscard]] Bytes give_up(std::size_t slice);
  void take_over(std::size_t slice, std::span<const std::byte> bytes);

  /// Calls visit(word's place, count) for this rank's slices.
  template <class Visit>
  void for_each(std::size_t slice, const Visit& visit) const {
    const Range places = vocabulary_.places_of(slice);
    for (std::size_t place = places.begin; place < places.end; ++place)
      slices[slice].for_each(place - places.begin, [&](Count count) { visit(place, count); });
  }
  [[nodiscard]] std::size_t bytes() const;

  Range own;  ///< The slices that are here between sweeps.
  std::vector<CountLists> slices;
  std::vector<std::int64_t> totals;  ///< Of each topic, on all ranks.
  std::size_t sent_bytes = 0;        ///< By recount() and pull().

 private:
  [[nodiscard]] CountLists empty_slice(std::size_t slice) const;
  [[nodiscard]] Bytes count_own(Tokens& tokens, std::size_t slice) const;
  void merge(std::size_t slice, const std::vector<Bytes>& parts);
  void ask_for_words(Tokens& tokens);
  [[nodiscard]] std::size_t owner_of(std::size_t slice) const {
    return grid_.owner_of(slice / 2, context_.cluster().size());
  }

  Context& context_;
  const Vocabulary& vocabulary_;
  const Grid& grid_;
  std::vector<std::vector<std::uint32_t>> asked_;  // The places here that each rank pulls.
  CountLists pulled_;
};
}  // namespace whorl::lda
