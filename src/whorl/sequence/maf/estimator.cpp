#include "whorl/sequence/maf/estimator.hpp"

#include "whorl/runtime/tasks.hpp"

namespace whorl::maf {
namespace {
struct Estimate {
  double frequency = 0;
  double log_likelihood = 0;
};

/// The search keeps clear of 0 and 1, where the costs tell the likelihood without underflow.
Estimate estimate_of(const Site& site, const Peak& peak) {
  Estimate best = site.cost_of_all < site.cost_of_none
                      ? Estimate{1, -site.cost_of_all * nats_per_cost}
                      : Estimate{0, -site.cost_of_none * nats_per_cost};
  if (peak.frequency > edge && peak.frequency < 1 - edge &&
      peak.likelihood.log() > best.log_likelihood)
    best = {std::abs(peak.frequency - 0.5) < 1e-9 ? 0.5 : peak.frequency, peak.likelihood.log()};
  return best;
}

std::size_t counts_in_spectrum(const Options& options, std::size_t people) {
  return options.ploidy * people / (options.is_folded ? 2 : 1) + 1;
}
}  // namespace

void check(const Options& options) {
  if (options.ploidy != 1 && options.ploidy != 2) throw UsageError("the ploidy is 1 or 2");
  if (!(options.min_ratio >= 0)) throw UsageError("the least likelihood ratio can't be negative");
  if (!(options.min_frequency >= 0 && options.min_frequency <= 0.5))
    throw UsageError("a minor allele's frequency is from 0 to 0.5");
  if (options.is_folded && !options.wants_spectrum)
    throw UsageError("only the frequency spectrum can be folded, and that isn't asked for");
}

void Estimator::begin_site(std::string_view contig, std::int64_t position, bool gets_a_row) {
  if (batch_.people() + lanes * batch_.sites.size() >= solver_.appetite) flush();
  if (rows_.contigs.empty() || rows_.contigs.back() != contig) rows_.contigs.emplace_back(contig);
  pending_.push_back(
      {{.position = position, .contig = static_cast<std::uint32_t>(rows_.contigs.size() - 1)},
       gets_a_row});
}

void Estimator::add_to_spectrum(Range pairs) {
  const std::size_t chromosomes = options_.ploidy * people_;
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t at = pairs.begin; at < pairs.end; ++at) {
    if (pairs_[at].weight > 0 && batch_.sites[at].people > 0)
      ranked.emplace_back(estimate_of(batch_.sites[at], peaks_[at]).log_likelihood -
                              pairs_[at].cost * nats_per_cost,
                          at);
  }
  std::ranges::sort(ranked, std::greater());
  AlleleCounts sum;
  for (const auto& [log_likelihood, at] : ranked) {
    if (log_likelihood < ranked.front().first - 30) break;
    const Site& site = batch_.sites[at];
    AlleleCounts own = count_solver_.widened(
        count_solver_.among_informed(batch_, site, estimate_of(site, peaks_[at]).frequency,
                                     options_.ploidy),
        options_.ploidy * site.people, chromosomes);
    own.log_scale += std::log(pairs_[at].weight) - pairs_[at].cost * nats_per_cost;
    sum.add(own);
  }
  if (!ranked.empty()) append(sum, chromosomes, options_.is_folded, bands_);
}

void Estimator::conclude(Pending site, std::size_t first_pair) {
  std::size_t best = SIZE_MAX;
  Estimate estimate;
  for (std::size_t at = first_pair; at < first_pair + site.pairs; ++at) {
    if (batch_.sites[at].people == 0) continue;
    const Estimate own = estimate_of(batch_.sites[at], peaks_[at]);
    if (best != SIZE_MAX && own.log_likelihood - estimate.log_likelihood <=
                                (pairs_[at].cost - pairs_[best].cost) * nats_per_cost + 1e-7)
      continue;
    best = at;
    estimate = own;
  }
  if (best == SIZE_MAX) {
    counts.without_information += site.gets_a_row ? 1 : 0;
    return;
  }
  const Site& people = batch_.sites[best];
  const Pair& pair = pairs_[best];
  const bool is_flipped = estimate.frequency > 0.5;
  if (options_.wants_spectrum) add_to_spectrum({first_pair, first_pair + site.pairs});
  if (!site.gets_a_row) return;
  Row& row = site.row;
  row.major = is_flipped ? pair.second : pair.first;
  row.minor = is_flipped ? pair.first : pair.second;
  row.frequency = is_flipped ? 1 - estimate.frequency : estimate.frequency;
  row.ratio =
      std::max(0.0, 2 * (estimate.log_likelihood +
                         (is_flipped ? people.cost_of_all : people.cost_of_none) * nats_per_cost));
  row.people = static_cast<std::uint32_t>(people.people);
  if (row.ratio >= significant_ratio) {
    ++counts.variable;
    ++counts.by_frequency[std::min(static_cast<std::size_t>(100 * row.frequency),
                                   counts.by_frequency.size() - 1)];
  }
  const bool is_kept = row.ratio >= options_.min_ratio && row.frequency >= options_.min_frequency;
  ++(is_kept ? counts.rows : counts.below_limits);
  if (is_kept) rows_.rows.push_back(row);
}

void Estimator::flush() {
  peaks_.resize(batch_.sites.size());
  if (!peaks_.empty()) solver_.solve(batch_, peaks_);
  for (std::size_t first_pair = 0; const Pending& site : pending_)
    conclude(site, std::exchange(first_pair, first_pair + site.pairs));
  batch_.clear();
  pairs_.clear();
  pending_.clear();
}

Bytes Estimator::finish() {
  flush();
  ByteWriter writer;
  writer.write(std::exchange(counts, {}));
  writer.write(std::exchange(rows_.contigs, {}));
  writer.write(std::exchange(rows_.rows, {}));
  writer.write(std::exchange(bands_, {}));
  return writer.take();
}

Gatherer::Gatherer(Context& context, const Options& options, std::size_t people,
                   std::function<void(const Rows&)> take_rows)
    : context_(context),
      options_(options),
      take_rows_(std::move(take_rows)),
      solver_(make_solver(context.gpu())),
      estimators_(context.threads().count(), Estimator(solver_, options_, people)),
      summary_{.people = people, .is_folded = options.is_folded},
      outbox_(context.cluster()),
      spectrum_(context, counts_in_spectrum(options, people)) {}

void Gatherer::take(std::span<const std::byte> result) {
  ByteReader reader(result);
  summary_.counts = sum_of_counts(summary_.counts, reader.read<Counts>());
  take_rows_({reader.read<std::vector<std::string>>(), reader.read<std::vector<Row>>()});
  const auto bands = reader.read<Bands>();
  block_.insert(block_.end(), bands.begin(), bands.end());
  // Each block costs a pass over the whole spectrum.
  if (block_.size() >= std::max<std::size_t>(1 << 16, 16 * summary_.people)) send_block();
}

void Gatherer::send_block() {
  outbox_.add(blocks_++ % context_.cluster().size(), std::as_bytes(std::span(block_)));
  block_.clear();
}

void Gatherer::meet() {
  if (!options_.wants_spectrum) return;
  outbox_.deliver([&](std::span<const std::byte> block) {
    spectrum_.add({reinterpret_cast<const float*>(block.data()), block.size() / sizeof(float)});
    context_.memory().relax();
  });
}

Summary Gatherer::finish() {
  context_.cluster().broadcast(summary_.counts);
  if (!options_.wants_spectrum) return summary_;
  send_block();
  meet();
  spectrum_.fit(summary_);
  return summary_;
}
}  // namespace whorl::maf
