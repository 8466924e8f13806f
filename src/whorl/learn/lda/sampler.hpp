#pragma once
#include <variant>

#include "whorl/learn/lda/tokens.hpp"

namespace whorl::lda {
/// Kernels see topics in groups of so many, whatever the width of a vector.
inline constexpr std::size_t logical_lanes = 16;
/// Up to here, one pass over all topics is quicker than one over those that a document has.
inline constexpr std::size_t most_dense_topics = 256;

/// One thread's values for each topic, padded with zeros to whole groups.
struct Workspace {
  explicit Workspace(std::size_t topic_count);

  /// Takes on the priors, for a vocabulary of so many `words`.
  void adopt(const Priors& priors, std::size_t words);

  std::size_t topics;
  float beta = 0;
  float beta_sum = 0;
  Buffer<float> alpha;
  float alpha_sum = 0;
  Buffer<std::int64_t> totals;
  // The rest is for the sparse sampler.
  Buffer<float> inverse;             ///< 1 / (total + beta_sum)
  Buffer<std::int32_t> word_counts;  ///< Of the word at hand, and otherwise 0.
  Buffer<float> word_shares;         ///< (word count + beta) × inverse
  Buffer<float> weights;             ///< Of a token's candidates.
  Buffer<std::int64_t> prior_tree;
};

/// A count of each topic for each document, in rows of whole groups; or lists of those above 0.
using DocumentTopics = std::variant<Matrix<std::uint16_t>, Matrix<std::int32_t>, CountLists>;

struct Visit {
  Cell cell;
  const CountLists* words = nullptr;
  CountLists* changed_words = nullptr;  ///< The same, or null if the changes are to be dropped.
  std::size_t first_place = 0;          ///< Of the first list in `words`.
  std::uint64_t key = 0;                ///< For random numbers.
  /// Whether draws see the totals change. Where other cells change them unseen, that gains nothing.
  bool is_exact = false;
};

/// Draws each token's topic anew, given all others. The workspace's totals follow.
void sample_cell(const Visit& visit, DocumentTopics& documents, Workspace& workspace);
}  // namespace whorl::lda
