#pragma once
#include <map>

#include "whorl/learn/lda/lda.hpp"

namespace whorl::lda {
/// For each of some kinds of count, how often it has each value. Being integers, they make sums
/// that don't depend on how the ranks share the counts.
class Histograms {
 public:
  explicit Histograms(std::size_t kinds) : small_(kinds * few), large_(kinds) {}

  void add(std::size_t kind, std::size_t value) {
    ++(value < few ? small_[kind * few + value] : large_[kind][value]);
  }
  void allreduce(Cluster& cluster);

  /// The sum of function(prior + value) − function(prior) over the values of one kind.
  [[nodiscard]] double sum(std::size_t kind, double prior, double (*function)(double)) const;

 private:
  static constexpr std::size_t few = 32;
  std::vector<std::int64_t> small_;
  std::vector<std::map<std::size_t, std::int64_t>> large_;
};

/// All that the likelihood of the priors depends on.
struct Evidence {
  explicit Evidence(std::size_t topics) : in_documents(topics) {}

  /// The joint log-likelihood of words and topics.
  [[nodiscard]] double log_likelihood(const Priors& priors) const;
  /// Raises it, by Minka's fixed-point iteration.
  void improve(Priors& priors) const;

  Histograms in_documents;  ///< Of each topic.
  Histograms lengths{1};    ///< Of documents.
  Histograms of_words{1};   ///< In any topic.
  Histograms sizes{1};      ///< Of topics.
  double vocabulary = 0;
};

inline constexpr double least_prior = 1e-6;
inline constexpr double greatest_prior = 1e6;
}  // namespace whorl::lda
