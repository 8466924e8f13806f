#pragma once
#include <memory>

#include "whorl/core/random.hpp"
#include "whorl/learn/mf/kernels.hpp"
#include "whorl/precision/exact_sum.hpp"

namespace whorl::mf {
/// The ratings, and what is known of them before training.
struct Problem {
  /// Collective.
  Problem(Context& run, const Ratings& all, const Options& chosen);

  [[nodiscard]] bool is_held_out(const Rating& rating) const;
  /// Draws the first factors of a user or an item.
  void start(bool is_item, std::size_t row, std::span<float> values) const;

  Context& context;
  Ratings ratings;
  Options options;
  std::uint64_t split_key;
  std::size_t training = 0;
  std::size_t held_out = 0;
  double mean = 0;       ///< 0 if implicit.
  double deviation = 1;  ///< Never 0.
};

/// All members are collective.
class Trainer {
 public:
  Trainer() = default;
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  virtual ~Trainer() = default;

  virtual void iterate(const Progress& progress) = 0;
  [[nodiscard]] virtual double train_rmse() = 0;
  [[nodiscard]] virtual double validation_error() = 0;
  /// Puts this rank's share of the users and items there.
  virtual void copy_to(Model& model) = 0;

  virtual void save(StateWriter& writer) const = 0;
  virtual void restore(StateReader& reader) = 0;
};

[[nodiscard]] std::unique_ptr<Trainer> make_als(const Problem& problem);
[[nodiscard]] std::unique_ptr<Trainer> make_sgd(const Problem& problem);

[[noreturn]] void fail_diverged(const Options& options);

/// Collective. Of all ranks' `sums`.
[[nodiscard]] double total_of(Cluster& cluster, std::span<const ExactSum> sums);

/// Collective. `whole` has this rank's `own` rows, and gets all others'.
void allgather_rows(Cluster& cluster, MatrixView<float> whole, Range own);
}  // namespace whorl::mf
