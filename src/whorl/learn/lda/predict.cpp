#include <cmath>
#include <numeric>

#include "whorl/core/hash.hpp"
#include "whorl/learn/lda/frozen.hpp"
#include "whorl/learn/lda/priors.hpp"
#include "whorl/learn/lda/tokens.hpp"
#include "whorl/precision/exact_sum.hpp"
#include "whorl/runtime/group_rows.hpp"

namespace whorl::lda {
namespace {
constexpr std::size_t sweeps = 40;
constexpr std::size_t averaged_sweeps = 25;

/// A row for each word.
Counts by_word(Context& context, const Counts& topics, std::size_t words) {
  struct Placed {
    std::uint32_t word;
    Count count;
  };
  const std::size_t first = context.cluster().place(topics.rows()).first;
  std::vector<Placed> all;
  for (std::size_t row = 0; row < topics.rows(); ++row) {
    for (const Count count : topics.row(row))
      all.push_back({count.of, {static_cast<std::uint32_t>(first + row), count.times}});
  }
  all = context.cluster().concatenate(all);
  if (all.empty() || words > max_words || std::ranges::any_of(all, [&](Placed one) {
        return one.word >= words || one.count.times - 1 >= max_tokens;
      })) {
    throw InputError("its topics make no sense");
  }
  Context alone = context.alone();
  return group_rows<Count>(alone, {0, words}, all.size(), [&](std::size_t at, const auto& emit) {
    emit(all[at].word, all[at].count);
  });
}

FrozenModel freeze(Context& context, const Priors& priors, const Counts& topics,
                   std::size_t words) {
  const auto is_sound = [](double prior) {
    return prior >= least_prior && prior <= greatest_prior;
  };
  if (context.cluster().place(topics.rows()).total != priors.alpha.size() ||
      priors.alpha.size() > max_topics || !is_sound(priors.beta) ||
      !std::ranges::all_of(priors.alpha, is_sound)) {
    throw InputError("its priors make no sense");
  }
  const Counts counts = by_word(context, topics, words);
  std::vector<std::int64_t> totals(priors.alpha.size());
  for (const Count count : counts.entries()) totals[count.of] += count.times;
  std::size_t vocabulary = 0;
  for (std::size_t word = 0; word < words; ++word) vocabulary += counts.row(word).empty() ? 0 : 1;
  FrozenModel model(priors, totals, vocabulary, context.memory());
  for (std::size_t word = 0; word < words; ++word) model.add_word(counts.row(word));
  return model;
}
}  // namespace

struct Predictor::State {
  [[nodiscard]] std::vector<std::uint32_t> known_tokens(std::span<const Count> document) const {
    std::vector<std::uint32_t> tokens;
    for (const Count count : document) {
      if (!model.words.row(count.of).empty()) tokens.insert(tokens.end(), count.times, count.of);
    }
    return tokens;
  }

  /// Random numbers are keyed by the words, so a document's place doesn't matter.
  static RandomStream random_for(std::span<const std::uint32_t> tokens, std::uint64_t seed) {
    return RandomStream(Random(seed).bits(0, hash_of(std::as_bytes(tokens))));
  }

  void infer(DocumentSampler& sampler, std::span<const std::uint32_t> tokens, std::uint64_t seed,
             std::span<double> shares) const {
    RandomStream random = random_for(tokens, seed);
    std::vector<Topic> topics(tokens.size());
    std::ranges::fill(shares, 0);
    sampler.start(tokens.size(), {});
    for (std::size_t sweep = 0; sweep < sweeps; ++sweep) {
      const std::uint64_t key = random.bits();
      for (std::size_t token = 0; token < tokens.size(); ++token) {
        if (sweep > 0) sampler.remove(topics[token]);
        topics[token] = sampler.draw(tokens[token], FrozenRule::no_topic, key, token);
        if (sweep + averaged_sweeps >= sweeps) ++shares[topics[token]];
      }
    }
    const double total = static_cast<double>(tokens.size()) +
                         std::accumulate(priors.alpha.begin(), priors.alpha.end(), 0.0);
    for (std::size_t topic = 0; topic < shares.size(); ++topic)
      shares[topic] = (shares[topic] / averaged_sweeps + priors.alpha[topic]) / total;
  }

  [[nodiscard]] double log_probability(std::span<const std::uint32_t> tokens,
                                       std::span<double> shares) const {
    double smoothing = 0;
    for (std::size_t topic = 0; topic < shares.size(); ++topic) {
      shares[topic] *= model.inverse[topic];
      smoothing += shares[topic] * priors.beta;
    }
    double total = 0;
    for (const std::uint32_t word : tokens) {
      double probability = smoothing;
      for (const Entry entry : model.words.row(word))
        probability += entry.times * shares[entry.topic];
      total += std::log(probability);
    }
    return total;
  }

  FrozenModel model;
  Priors priors;
};

Predictor::Predictor(Context& context, Priors priors, const Counts& topics, std::size_t words)
    : state_(new State{freeze(context, priors, topics, words), std::move(priors)}) {}
Predictor::Predictor(Predictor&&) noexcept = default;
Predictor::~Predictor() = default;

Matrix<double> Predictor::shares(const Context& context, const Counts& documents, Range rows,
                                 std::uint64_t seed) const {
  check_documents(documents, state_->model.words.rows(), rows);
  Matrix<double> shares(rows.size(), state_->priors.alpha.size(), context.memory());
  context.threads().for_ranges(rows.size(), 8, [&](Range range, std::size_t) {
    DocumentSampler sampler(state_->model);
    for (std::size_t row = range.begin; row < range.end && !context.is_asked_to_stop(); ++row)
      state_->infer(sampler, state_->known_tokens(documents.row(rows.begin + row)), seed,
                    shares.row(row));
  });
  return shares;
}

double Predictor::perplexity(Context& context, const Counts& documents, std::uint64_t seed) const {
  context.cluster().together(
      [&] { check_documents(documents, state_->model.words.rows(), {0, documents.rows()}); });
  ExactSum total;
  std::size_t scored = 0;
  std::mutex mutex;
  context.for_ranges_or_stop(documents.rows(), 8, [&](Range range) {
    DocumentSampler sampler(state_->model);
    std::vector<double> shares(state_->priors.alpha.size());
    for (std::size_t row = range.begin; row < range.end; ++row) {
      std::vector<std::uint32_t> tokens = state_->known_tokens(documents.row(row));
      RandomStream random = State::random_for(tokens, seed);
      for (std::size_t left = tokens.size(); left > 1; --left)
        std::swap(tokens[left - 1], tokens[random.below(left)]);
      const std::size_t given = tokens.size() / 2;
      state_->infer(sampler, std::span(tokens).first(given), seed, shares);
      const double term = state_->log_probability(std::span(tokens).subspan(given), shares);
      const std::scoped_lock lock(mutex);
      total += term;
      scored += tokens.size() - given;
    }
  });
  scored = context.cluster().allreduce(scored, Sum{});
  if (scored == 0) throw InputError("it has no word that the model knows");
  return std::exp(-context.cluster().allreduce(total, Sum{}).value() / static_cast<double>(scored));
}
}  // namespace whorl::lda
