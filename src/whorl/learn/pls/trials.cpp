#include "whorl/learn/pls/trials.hpp"

#include <fmt/format.h>

#include <map>

#include "whorl/core/hash.hpp"
#include "whorl/core/random.hpp"
#include "whorl/core/words.hpp"
#include "whorl/precision/binned_sum.hpp"

namespace whorl::pls {
namespace {
/// A trial's record begins with its Fault.
constexpr std::size_t fault_places = 2;

class Runner {
 public:
  Runner(Population& population, const Options& options, const Trials& trials)
      : population_(population),
        context_(population.study().context),
        trials_(trials),
        name_(fmt::format("{} of '{}'", trials.phase, population.group())),
        draw_(trials.draw),
        samples_(draw_.kind == Draw::Kind::bootstrap ? 1 : 2),
        per_tile_(tile_samples / samples_),
        record_(fault_places + trials.values),
        options_(options),
        benches_(context_.threads().count()) {
    draw_.key = Random(options.seed).bits(hash_of(std::as_bytes(std::span(name_))), 0);
    draw_.rows = population.survey().rows;
  }

  std::vector<double> run() {
    const std::size_t step = tiles_per_round();
    const std::size_t tiles = divide_up(trials_.count, per_tile_);
    Checkpoint& checkpoint = context_.checkpoint();
    std::vector<double> records;
    const auto kept = checkpoint.keep(checkpoint.unused_name(trials_.phase), records);
    records.reserve(trials_.count * record_);
    for (std::size_t done = divide_up(records.size() / record_, per_tile_); done < tiles;
         done += step) {
      context_.stop_if_asked();
      const auto found =
          context_.cluster().concatenate(run_round({done, std::min(tiles, done + step)}));
      records.insert(records.end(), found.begin(), found.end());
      checkpoint.count_step();
    }
    checkpoint.save();
    kept.freeze();
    return records;
  }

 private:
  std::size_t tiles_per_round() {
    const std::size_t budget = context_.memory().budget_bytes();
    const std::size_t sums_bytes = Weighing{}.size(population_.survey().layout) * sizeof(double);
    // As doubles, and as a Tally.
    const std::size_t tile_bytes = sums_bytes * (1 + sizeof(BinnedSum) / sizeof(double));
    const std::size_t least =
        trials_.count * record_ * sizeof(double) + tile_bytes + benches_.size() * sums_bytes;
    context_.cluster().together([&] {
      if (least <= std::max<std::size_t>(budget, 32 << 20)) return;
      throw Error(
          fmt::format("{} of this model need {} MiB, and the memory budget is {} MiB; ask for "
                      "fewer, or allow more memory",
                      counted(trials_.count, trials_.noun), (least >> 20) + 1, budget >> 20));
    });
    const Weigher& weigher = population_.weigher();
    std::size_t tiles = std::min(weigher.good_tiles(), budget / 4 / tile_bytes);
    if (const Gpu* gpu = context_.gpu())
      tiles = std::min(tiles, gpu->free_bytes() / 2 / weigher.gpu_bytes_per_tile());
    return context_.cluster().allreduce(std::max<std::size_t>(tiles, 1), Min{});
  }

  /// Returns the records of this rank's share.
  std::vector<double> run_round(Range tiles) {
    Cluster& cluster = context_.cluster();
    const Range share = even_share(tiles.size(), cluster.rank(), cluster.size());
    own_ = {tiles.begin + share.begin, tiles.begin + share.end};
    const bool has_products = !population_.factors().empty();
    double passes_done = 0;
    Weighing weighing{.draw = draw_, .tiles = tiles, .own = own_, .report = [&](double done) {
                        const double part = (passes_done + done) / (has_products ? 2 : 1) *
                                            static_cast<double>(tiles.size());
                        context_.report({trials_.phase, std::string(trials_.noun) + "s",
                                         (static_cast<double>(tiles.begin) + part) *
                                             static_cast<double>(per_tile_),
                                         static_cast<double>(trials_.count)});
                      }};
    weighing.report(0);
    cells_ = population_.weigher().weigh(weighing);
    if (has_products) {
      const std::vector<double> forms = cluster.concatenate(find_forms());
      weighing.factors = population_.factors();
      weighing.forms = {forms.data(), tiles.size(), population_.forms_size()};
      passes_done = 1;
      products_ = population_.weigher().weigh(weighing);
    }
    const auto first_trial = [&](std::size_t tile) {
      return std::min(tile * per_tile_, trials_.count);
    };
    std::vector<double> records((first_trial(own_.end) - first_trial(own_.begin)) * record_);
    for_trials([&](Bench& bench, std::size_t tile, std::size_t lane) {
      const std::span record(&records[(tile * per_tile_ + lane / samples_) * record_], record_);
      Fault fault = load(bench.first, tile, lane, has_products).estimate();
      if (samples_ == 2) load(bench.second, tile, lane + 1, has_products);
      if (!fault && draw_.kind == Draw::Kind::permutation) fault = bench.second.estimate();
      record[0] = static_cast<int>(fault.kind);
      record[1] = static_cast<double>(fault.subject);
      if (!fault) trials_.measure(bench, record.subspan(fault_places));
    });
    return records;
  }

  std::vector<double> find_forms() {
    std::vector<double> forms(own_.size() * population_.forms_size());
    for_trials([&](Bench& bench, std::size_t tile, std::size_t first_lane) {
      for (std::size_t lane = first_lane; lane < first_lane + samples_; ++lane) {
        // Held-out rows are scored by the fit to the others.
        const bool is_held_out = draw_.kind == Draw::Kind::folds && lane != first_lane;
        if (!is_held_out && load(bench.first, tile, lane, false).estimate_scores()) return;
        bench.first.write_forms({&forms[tile * population_.forms_size() + lane], tile_samples});
      }
    });
    return forms;
  }

  Fit& load(Fit& fit, std::size_t tile, std::size_t lane, bool with_products) const {
    // Folds compare predictions with values that were filled in once for all.
    const auto fill = draw_.kind == Draw::Kind::folds ? population_.fit().moments().fill()
                                                      : std::span<const double>();
    fit.moments().take_cells({&cells_.row(tile)[lane], tile_samples}, fill);
    if (with_products) fit.moments().take_products({&products_.row(tile)[lane], tile_samples});
    return fit;
  }

  /// Calls work(bench, tile among this rank's, first lane) for each of this rank's trials.
  void for_trials(const std::function<void(Bench&, std::size_t, std::size_t)>& work) {
    const std::size_t count = std::min(own_.end * per_tile_, trials_.count) -
                              std::min(own_.begin * per_tile_, trials_.count);
    context_.cluster().together([&] {
      context_.threads().for_ranges(count, 4, [&](Range trials, std::size_t thread) {
        auto& bench = benches_[thread];
        if (!bench)
          bench = std::make_unique<Bench>(population_.study().model, options_,
                                          population_.survey().layout);
        for (std::size_t trial = trials.begin; trial < trials.end && !context_.is_asked_to_stop();
             ++trial) {
          work(*bench, trial / per_tile_, trial % per_tile_ * samples_);
        }
      });
    });
    context_.stop_if_asked();
  }

  Population& population_;
  Context& context_;
  const Trials& trials_;
  std::string name_;
  Draw draw_;
  std::size_t samples_;  // In a trial.
  std::size_t per_tile_;
  std::size_t record_;
  const Options& options_;
  std::vector<std::unique_ptr<Bench>> benches_;
  Range own_;
  Matrix<double> cells_;
  Matrix<double> products_;
};

std::string causes_of(const std::map<Fault, std::size_t>& faults, const Model& model) {
  std::vector<std::pair<Fault, std::size_t>> sorted(faults.begin(), faults.end());
  std::ranges::stable_sort(sorted, std::greater{}, &std::pair<Fault, std::size_t>::second);
  std::vector<std::string> causes;
  for (const auto& [fault, count] : sorted)
    causes.push_back(fmt::format("in {} {}", count, fault.in_short(model)));
  return in_a_list(causes);
}
}  // namespace

Outcomes run_trials(Population& population, const Options& options, const Trials& trials) {
  Outcomes outcomes{Runner(population, options, trials).run()};
  std::map<Fault, std::size_t> faults;
  const MatrixView records(outcomes.cells.data(), trials.count, fault_places + trials.values);
  for (std::size_t trial = 0; trial < trials.count; ++trial) {
    const std::span record = records.row(trial);
    if (record[0] != 0) {
      ++faults[{static_cast<Fault::Kind>(static_cast<int>(record[0])),
                static_cast<std::size_t>(record[1])}];
    } else {
      std::ranges::copy(record.subspan(fault_places),
                        outcomes.cells.data() + outcomes.kept++ * trials.values);
    }
  }
  outcomes.cells.resize(outcomes.kept * trials.values);
  if (faults.empty()) return outcomes;
  Study& study = population.study();
  const std::string dropped =
      fmt::format("{} of {}", trials.count - outcomes.kept, counted(trials.count, trials.noun));
  const std::string causes = causes_of(faults, study.model);
  if (2 * outcomes.kept < trials.count) {
    study.refuse(population.group(),
                 fmt::format("{} can't be fitted, which leaves too few: {}", dropped, causes));
  }
  study.warn(population.group(), fmt::format("dropped {}: {}", dropped, causes));
  return outcomes;
}

std::vector<double> Outcomes::column(std::size_t place) const {
  std::vector<double> values;
  values.reserve(kept);
  const auto all = view();
  for (std::size_t row = 0; row < kept; ++row) {
    if (std::isfinite(all.row(row)[place])) values.push_back(all.row(row)[place]);
  }
  return values;
}

double quantile(std::span<double> values, double share) {
  if (values.empty()) return NAN;
  const double place = share * static_cast<double>(values.size() - 1);
  const auto lower = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::ranges::nth_element(values, lower);
  if (lower + 1 == values.end()) return *lower;
  return *lower +
         (place - std::floor(place)) * (*std::min_element(lower + 1, values.end()) - *lower);
}
}  // namespace whorl::pls
