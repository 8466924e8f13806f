#pragma once
#include "whorl/sequence/search/rules.hpp"
#include "whorl/sequence/search/stages.hpp"
#include "whorl/sequence/search/strands.hpp"

namespace whorl::search {
constexpr std::size_t max_batch_letters = 1 << 20;

/// The best that a query's letters are, in rising order.
enum class Seedability : std::uint8_t { too_short, masked, seedable };

/// Some whole queries, or a piece of a long one, with an index of their words on both strands.
struct Batch {
  /// `letters` are of the plus strand.
  Batch(const Rules& rules, const Strands& strands, Range letters, const Memory& memory);

  /// With this batch's own arrays.
  [[nodiscard]] Tables tables(const std::uint64_t* subject) const;
  /// From a position in `query` to one in Strands::query.
  [[nodiscard]] std::size_t position_of(std::uint32_t local) const {
    return local < minus_start ? parts[0].begin + local - margin
                               : parts[1].begin + local - minus_start - margin;
  }
  /// The stretch that seeds may lie in around `position`, or else the next. Null if there is none.
  [[nodiscard]] const Range* seedable_from(std::size_t position) const;
  /// For the query that has this position on either strand.
  [[nodiscard]] int least_score(const Strands& strands, std::size_t position) const;

  std::array<Range, 2> parts;  ///< Where its seeds begin, on each strand.
  std::size_t first_query;
  std::vector<Seedability> seedability;  ///< By query.
  std::vector<int> least_scores;
  std::vector<Range> seedable;
  std::size_t largest_bucket = 0;

  Tables numbers;
  std::size_t minus_start = 0;
  Buffer<std::uint64_t> query;
  Buffer<std::uint32_t> filled;
  Buffer<std::uint32_t> starts;
  Buffer<std::uint32_t> places;
  std::array<FourScores, 512> fours;
  Buffer<std::uint8_t> blurred;

 private:
  std::shared_ptr<void>
      reserved_;  // An index on disk would be of no use, so other buffers give way.

  void find_seedable(const Rules& rules, const Strands& strands);
  void mark_blurred(const sequence::Nucleotides& letters);
  void index_words();
  /// Calls prepare(a later slot, a sooner one), and then visit(slot, place).
  template <class Prepare, class Visit>
  void for_each_word(const Prepare& prepare, const Visit& visit) const;
};

/// The letters of each batch. A query is cut in the same places whatever the others are.
[[nodiscard]] std::vector<Range> cut_into_batches(const sequence::Nucleotides& queries,
                                                  std::size_t database_letters);
}  // namespace whorl::search
