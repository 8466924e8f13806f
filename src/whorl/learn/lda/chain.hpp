#pragma once
#include "whorl/core/random.hpp"
#include "whorl/learn/lda/priors.hpp"
#include "whorl/learn/lda/sampler.hpp"
#include "whorl/learn/lda/word_topics.hpp"

namespace whorl::lda {
/// The state of the Gibbs sampler: each token's topic, the priors, and counts that follow from
/// those. All members are collective.
class Chain {
 public:
  /// Topics start at random.
  Chain(Context& context, const Counts& documents, std::size_t words, const Options& options,
        Sync sync);

  /// Returns the bytes that this rank sent.
  std::size_t sweep(const Progress& progress);
  [[nodiscard]] Evidence evidence();
  /// The counts, where `documents` is the run of them that this rank wants.
  void hand_over(Range documents, Result& result);

  void save(StateWriter& writer) const;
  void restore(StateReader& reader);

  Priors priors;
  std::size_t sweeps = 0;
  std::vector<std::array<double, 2>> trace;

 private:
  void recount();
  [[nodiscard]] CountLists empty_lists() const;
  [[nodiscard]] CountLists count_documents();
  [[nodiscard]] std::uint64_t key_for(std::size_t block, std::size_t slice) const;
  std::size_t rotate(const Progress& progress);
  void sample_local_copies();
  void sample_with_frozen_words();

  Context& context_;
  std::size_t topics_;
  Sync sync_;
  Random random_;
  Grid grid_;
  Vocabulary vocabulary_;
  Tokens tokens_;
  WordTopics words_;
  DocumentTopics documents_;
  std::vector<Workspace> workspaces_;
};
}  // namespace whorl::lda
