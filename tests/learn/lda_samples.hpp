#pragma once
#include <map>

#include "whorl/core/random.hpp"
#include "whorl/learn/lda/lda.hpp"

namespace whorl::test {
/// This rank's share of some documents. Topic t has the `span` words from t × span on, and a
/// document has two of ten topics.
inline lda::Counts planted(const Cluster& cluster, std::size_t documents, std::size_t length,
                           std::uint32_t span) {
  lda::Counts counts;
  const Range own = even_share(documents, cluster.rank(), cluster.size());
  for (std::size_t document = own.begin; document < own.end; ++document) {
    RandomStream random(Random(3).bits(0, document));
    const std::array topics{random.below(10), random.below(10)};
    std::map<std::uint32_t, std::uint32_t> words;
    for (std::size_t token = 0; document % 50 != 7 && token < length; ++token)
      ++words[topics.at(random.below(2)) * span + random.below(1 + random.below(span))];
    std::vector<lda::Count> row;
    row.reserve(words.size());
    for (const auto& [word, times] : words) row.push_back({word, times});
    counts.add_row(row);
  }
  return counts;
}

/// All of a result that must not depend on the threads, the ranks or the device.
inline auto essence(Cluster& cluster, const lda::Result& result) {
  const auto whole = [&](const lda::Counts& counts) {
    return cluster.concatenate(std::vector(counts.entries().begin(), counts.entries().end()));
  };
  return std::tuple(result.log_likelihood, result.priors.alpha, result.priors.beta,
                    whole(result.topics), whole(result.documents));
}
}  // namespace whorl::test
