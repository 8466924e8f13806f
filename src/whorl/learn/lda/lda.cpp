#include "whorl/learn/lda/lda.hpp"

#include <fmt/format.h>

#include <bit>

#include "whorl/core/words.hpp"
#include "whorl/learn/lda/chain.hpp"
#include "whorl/learn/lda/frozen.hpp"
#include "whorl/runtime/fingerprint.hpp"
#include "whorl/runtime/iterate.hpp"

namespace whorl::lda {
namespace {
constexpr std::array<std::string_view, 3> sync_names{"rotate", "local-global", "frozen"};

Sync choose_sync(const Context& context, const Options& options) {
  if (context.gpu() == nullptr) return options.sync.value_or(Sync::rotate);
  if (const Sync asked = options.sync.value_or(Sync::frozen); asked != Sync::frozen)
    throw UsageError(fmt::format("a GPU samples with the sync frozen, not {}", name(asked)));
  if (options.topics > most_topics_on_gpu)
    throw UsageError(fmt::format("a GPU takes at most {} topics", grouped(most_topics_on_gpu)));
  return Sync::frozen;
}

void identify(Context& context, const Counts& documents, const Options& options, Sync sync) {
  context.checkpoint().identify({{"the analysis", "lda"},
                                 {"the data", fingerprint(context, documents)},
                                 {"k", fmt::to_string(options.topics)},
                                 {"iterations", fmt::to_string(options.iterations)},
                                 {"alpha", fmt::to_string(options.alpha)},
                                 {"beta", fmt::to_string(options.beta)},
                                 {"sync", std::string(name(sync))},
                                 {"optimize-every", fmt::to_string(options.optimize_every)},
                                 {"burn-in", fmt::to_string(options.burn_in)},
                                 {"seed", fmt::to_string(options.seed)}},
                                /*same_on_any_simd=*/true);
}

/// The likelihood costs a good part of a sweep, so it is taken ever less often.
bool is_traced(std::size_t sweep) {
  return std::has_single_bit(sweep) || sweep % (sweep < 1000 ? 25 : 100) == 0;
}
}  // namespace

Sync sync_named(std::string_view text) {
  return static_cast<Sync>(place_among({sync_names.begin(), sync_names.end()}, text, "sync"));
}

std::string_view name(Sync sync) { return sync_names.at(static_cast<std::size_t>(sync)); }

void check(const Options& options) {
  if (options.topics < 1 || options.topics > max_topics)
    throw UsageError(fmt::format("the number of topics must be from 1 to {}", grouped(max_topics)));
  for (const auto& [prior, value] : {std::pair("alpha", options.alpha), {"beta", options.beta}}) {
    if (!(value >= least_prior && value <= greatest_prior))
      throw UsageError(
          fmt::format("{} must be from {:g} to {:g}", prior, least_prior, greatest_prior));
  }
}

Result fit(Context& context, const Counts& documents, std::size_t words, const Options& options) {
  Cluster& cluster = context.cluster();
  check(options);
  Result result{.sync = choose_sync(context, options)};
  cluster.together([&] { check_documents(documents, words, {0, documents.rows()}); });
  result.tokens = cluster.allreduce(tokens_in(documents.entries()), Sum{});
  if (result.tokens == 0) throw InputError("there are no tokens");
  if (context.checkpoint().is_on()) identify(context, documents, options, result.sync);

  Chain chain(context, documents, words, options, result.sync);
  const auto per_token = [&](const Evidence& evidence) {
    return evidence.log_likelihood(chain.priors) / static_cast<double>(result.tokens);
  };
  repeat(context, chain, {options.iterations, "sampling"}, [&](Chain&, Progress progress) {
    progress.may_end_sooner = false;
    result.sent_bytes.push_back(chain.sweep(progress));
    const bool optimizes = options.optimize_every > 0 && chain.sweeps >= options.burn_in &&
                           chain.sweeps % options.optimize_every == 0;
    const bool traces = is_traced(chain.sweeps) || chain.sweeps == options.iterations;
    if (optimizes || traces) {
      const Evidence evidence = chain.evidence();
      if (optimizes) evidence.improve(chain.priors);
      if (traces) chain.trace.push_back({static_cast<double>(chain.sweeps), per_token(evidence)});
    }
    return Verdict::go_on;
  });
  cluster.allreduce_each(std::span(result.sent_bytes), Sum{});
  result.log_likelihood = chain.trace.empty() ? per_token(chain.evidence()) : chain.trace.back()[1];
  result.priors = chain.priors;
  result.trace = chain.trace;
  const std::size_t first = cluster.place(documents.rows()).first;
  chain.hand_over({first, first + documents.rows()}, result);
  return result;
}
}  // namespace whorl::lda
