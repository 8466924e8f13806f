#include "whorl/sequence/pairwise/pairwise.hpp"

#include <fmt/format.h>

#include <mutex>

#include "whorl/core/words.hpp"
#include "whorl/runtime/tasks.hpp"
#include "whorl/sequence/fingerprint.hpp"
#include "whorl/sequence/pairwise/block_aligner.hpp"

namespace whorl::pairwise {
namespace {
using sequence::Residues;

Scoring scoring_for(Context& context, const Residues& queries, const Residues& targets,
                    const Options& options) {
  const bool is_dna = queries.looks_like_dna() && targets.looks_like_dna();
  const Scoring scoring(options, is_dna);
  if (!context.cluster().is_root() || queries.records() == 0) return scoring;
  if (options.detail == Detail::identity && options.mode == Mode::local)
    context.observer().warning(
        "strangers may have short local alignments that are perfect; take distances in the mode "
        "global or semiglobal");
  if (scoring.is_dna && !is_dna)
    context.observer().warning(
        "the sequences don't look like DNA, and without a matrix all letters but A, C, G and T "
        "score 0");
  if (!scoring.is_dna && (queries.is_plainly_dna() || targets.is_plainly_dna()))
    context.observer().warning(
        fmt::format("some sequences look like DNA, but {} scores them as proteins", scoring.name));
  return scoring;
}

/// Ramped scores must fit 32 bits.
void check_lengths(const Job& job) {
  const std::size_t most = 500'000'000 / job.scoring.ramped_range(1);
  for (const Residues* side : {&job.queries, &job.targets}) {
    for (std::size_t record = 0; record < side->records(); ++record) {
      if (const std::size_t letters = side->range_of(record).size(); letters > most)
        throw InputError(
            fmt::format("the sequence {} has {} letters, and with these scores the limit is {}",
                        shown(side->id(record)), letters, most));
    }
  }
}

void identify(Context& context, const Job& job, bool is_triangle) {
  if (!context.checkpoint().is_on()) return;
  const Scoring& scoring = job.scoring;
  context.checkpoint().identify(
      {{"the analysis", "pairwise"},
       {"the queries", fingerprint(context, job.queries)},
       {"the targets", is_triangle ? "the later queries" : fingerprint(context, job.targets)},
       {"the mode",
        std::array{"local", "global", "semiglobal"}.at(static_cast<std::size_t>(scoring.mode))},
       {"the scores",
        fmt::format("{} with gaps of {}/{}", scoring.name, scoring.gap_open, scoring.gap_extend)},
       {"the output",
        std::array{"scores", "identities", "CIGARs"}.at(static_cast<std::size_t>(job.detail))}},
      true);
}

/// They refer to the `outcomes`.
std::vector<Pair> pairs_of(const PairBlock& block, const Outcomes& outcomes) {
  std::vector<Pair> pairs;
  pairs.reserve(outcomes.scores.size());
  std::string_view cigars = outcomes.cigars;
  block.for_each([&](std::size_t query, std::size_t target) {
    const std::size_t index = pairs.size();
    Pair& pair = pairs.emplace_back(Pair{query, target, outcomes.scores.at(index)});
    if (outcomes.extents.empty()) return;
    const Extent& extent = outcomes.extents.at(index);
    pair.identity = extent.identities / std::max<double>(extent.columns, 1);
    if (cigars.empty()) return;
    pair.in_query = {extent.query_begin, extent.query_end};
    pair.in_target = {extent.target_begin, extent.target_end};
    pair.cigar = cigars.substr(0, cigars.find(' '));
    cigars.remove_prefix(pair.cigar.size() + 1);
  });
  return pairs;
}
}  // namespace

Summary run(Context& context, const Residues& queries, const std::optional<Residues>& targets,
            const Options& options, const std::function<void(std::span<const Pair>)>& take) {
  Gpu* const gpu = context.gpu();
  if (gpu != nullptr && options.detail == Detail::cigar)
    throw UsageError("CIGARs are traced on the CPU only; a GPU gives scores and distances");
  const Residues& others = targets ? *targets : queries;
  const Job job{queries, others, scoring_for(context, queries, others, options), options.detail};
  check_lengths(job);
  const AllPairs all(queries, others, !targets);
  identify(context, job, !targets);

  const auto pause = [&] {
    context.memory().relax();
    if (context.is_asked_to_stop()) throw Error("the alignment was stopped");
  };
  std::vector<std::optional<BlockAligner>> aligners(context.threads().count());
  std::mutex gpu_turn;
  const auto work = [&](std::size_t task, std::size_t thread) {
    if (gpu != nullptr) {
      const std::scoped_lock turn(gpu_turn);
      gpu->serve_this_thread();
      return to_bytes(align_on_gpu(*gpu, job, all.blocks[task]));
    }
    std::optional<BlockAligner>& aligner = aligners[thread];
    if (!aligner) aligner.emplace(job, context.memory(), pause);
    return to_bytes(aligner->align(all.blocks[task]));
  };
  const auto gather = [&](std::size_t task, std::span<const std::byte> result) {
    const auto outcomes = from_bytes<Outcomes>(result);
    take(pairs_of(all.blocks[task], outcomes));
  };
  run_tasks(context, {all.blocks.size(), work, gather, "aligning"});
  return {all.count, all.cells, job.scoring.name, job.scoring.gap_open, job.scoring.gap_extend};
}
}  // namespace whorl::pairwise
