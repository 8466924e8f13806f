#pragma once
#include <string_view>

#include "whorl/runtime/outbox.hpp"
#include "whorl/sequence/call/pile.hpp"
#include "whorl/sequence/maf/solver.hpp"
#include "whorl/sequence/maf/spectrum.hpp"

namespace whorl::maf {
/// One thread's sites, on their way to rows.
class Estimator {
 public:
  /// Two bases that a site may have.
  struct Pair {
    int first = 0;
    int second = 0;
    double cost = 0;  ///< Of each person's best genotype, where pairs compete.
    /// For the spectrum, which sums over them: how many pairs it stands for.
    int weight = 1;
  };

  Estimator(const Solver& solver, const Options& options, std::size_t people)
      : solver_(solver), options_(options), people_(people) {}

  [[nodiscard]] const Options& options() const { return options_; }
  /// Its pairs follow. `position` counts from 1.
  void begin_site(std::string_view contig, std::int64_t position, bool gets_a_row = true);
  /// fill(Batch::People&) adds the people, and returns the Pair. Of equal ones, the first wins.
  template <class Fill>
  void add_pair(const Fill& fill) {
    batch_.add_site(people_, [&](Batch::People& people) { pairs_.push_back(fill(people)); });
    ++pending_.back().pairs;
  }
  /// All since the last call, for Gatherer::take.
  [[nodiscard]] Bytes finish();

  Counts counts;

 private:
  struct Pending {
    Row row;
    bool gets_a_row = true;
    std::size_t pairs = 0;
  };

  void flush();
  void add_to_spectrum(Range pairs);
  void conclude(Pending site, std::size_t first_pair);

  const Solver& solver_;
  const Options& options_;
  std::size_t people_;
  Batch batch_;
  std::vector<Pair> pairs_;
  std::vector<Peak> peaks_;
  std::vector<Pending> pending_;
  CountSolver count_solver_;
  Rows rows_;
  Bands bands_;
};

/// What lies around the tasks of a run: an Estimator for each thread, and their results.
class Gatherer {
 public:
  /// `take_rows` is called on the root.
  Gatherer(Context& context, const Options& options, std::size_t people,
           std::function<void(const Rows&)> take_rows);

  [[nodiscard]] Estimator& estimator(std::size_t thread) { return estimators_[thread]; }
  void take(std::span<const std::byte> result);
  [[nodiscard]] const Counts& counts() const { return summary_.counts; }
  /// Collective, like the next. The sites for the spectrum go to their ranks.
  void meet();
  [[nodiscard]] Summary finish();

 private:
  void send_block();

  Context& context_;
  Options options_;
  std::function<void(const Rows&)> take_rows_;
  Solver solver_;
  std::vector<Estimator> estimators_;
  Summary summary_;
  Outbox outbox_;
  Bands block_;
  std::size_t blocks_ = 0;
  SpectrumFitter spectrum_;
};

/// Collective. A site gets a row if a read differs from the reference, or, without one, from
/// another read; with `all_sites`, if it has a read. The spectrum is of all that have one.
Summary from_reads(Context& context, const call::Source& source, const call::Weighing& weighing,
                   Options options, bool all_sites, std::function<void(const Rows&)> take_rows);
}  // namespace whorl::maf
