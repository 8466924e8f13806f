#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "whorl/core/matrix.hpp"
#include "whorl/core/sparse_rows.hpp"
#include "whorl/runtime/context.hpp"

/// Latent Dirichlet allocation by collapsed Gibbs sampling. See docs/lda.md.
namespace whorl::lda {
inline constexpr std::size_t max_topics = 65'535;
inline constexpr std::size_t max_words = 100'000'000;
/// In one document, and of one word.
inline constexpr std::size_t max_tokens = INT32_MAX;

/// How often a word or a topic occurs.
struct Count {
  std::uint32_t of = 0;
  std::uint32_t times = 0;
  auto operator<=>(const Count&) const = default;
};
/// Rows of counts that are above 0.
using Counts = SparseRows<Count>;

/// Which counts of words in topics the sampler sees.
enum class Sync : std::uint8_t {
  rotate,        ///< The latest. Slices of them travel round the ranks.
  local_global,  ///< Those of the sweep's start, and the changes made in its block of documents.
  frozen,        ///< Those of the sweep's start. A GPU can do only this.
};
/// From "rotate", "local-global" or "frozen". Throws UsageError.
[[nodiscard]] Sync sync_named(std::string_view text);
[[nodiscard]] std::string_view name(Sync sync);

struct Options {
  std::size_t topics = 0;
  std::size_t iterations = 500;
  double alpha = 0.1;  ///< For each topic.
  double beta = 0.01;
  /// Unset: Sync::rotate, or on a GPU Sync::frozen.
  std::optional<Sync> sync;
  /// Every so many sweeps after the `burn_in`, fits beta and each topic's alpha. 0: never.
  std::size_t optimize_every = 0;
  std::size_t burn_in = 50;
  std::uint64_t seed = 0;
};
/// Throws UsageError.
void check(const Options& options);

struct Priors {
  std::vector<double> alpha;
  double beta = 0;

  /// A document's share of each topic, from its counts.
  void shares(std::span<const Count> counts, std::span<double> row) const;
};

struct Result {
  Priors priors;
  /// The words of each of this rank's even_share of the topics, the commonest first.
  Counts topics;
  /// The topics of each document that this rank passed, ascending.
  Counts documents;
  std::vector<std::int64_t> topic_sizes;  ///< In tokens.
  double log_likelihood = 0;              ///< Of words and topics together, for each token.
  std::size_t tokens = 0;
  std::size_t vocabulary = 0;  ///< The words that occur.
  Sync sync = Sync::rotate;
  /// Some sweeps, each with the log-likelihood after it.
  std::vector<std::array<double, 2>> trace;

  // These depend on the ranks.
  std::size_t model_bytes = 0;  ///< The most that a rank's word-topic counts take.
  std::vector<std::size_t>
      sent_bytes;  ///< Of those counts, by all ranks in each sweep of this run.
};

/// Collective. Each rank passes a run of the `documents`, whose counts are of ascending words below
/// `words`. Throws InputError if there is no token.
[[nodiscard]] Result fit(Context& context, const Counts& documents, std::size_t words,
                         const Options& options);

/// Collective. For all ranks' topics, at most so many of their commonest words.
[[nodiscard]] std::vector<std::vector<Count>> top_words(Cluster& cluster, const Counts& own_topics,
                                                        std::size_t count);

/// Collective. The normalised pointwise mutual information, from −1 to 1, of each topic's ten
/// commonest words in these documents. A topic of fewer than two words has 0.
[[nodiscard]] std::vector<double> coherence(Context& context, const Counts& documents,
                                            std::size_t words, const Counts& own_topics);

/// A whole model, for new documents. Words that it has never seen are ignored.
class Predictor {
 public:
  /// Collective: `topics` are this rank's run of them. Throws InputError if they make no sense.
  Predictor(Context& context, Priors priors, const Counts& topics, std::size_t words);
  Predictor(Predictor&&) noexcept;
  ~Predictor();

  /// Each document's share of each topic, which depends on no other document. Not collective.
  [[nodiscard]] Matrix<double> shares(const Context& context, const Counts& documents, Range rows,
                                      std::uint64_t seed = 0) const;
  /// Collective. That of a random half of each document, given the other. Throws InputError if
  /// there is nothing to score.
  [[nodiscard]] double perplexity(Context& context, const Counts& documents,
                                  std::uint64_t seed = 0) const;

 private:
  struct State;
  std::unique_ptr<const State> state_;
};
}  // namespace whorl::lda
