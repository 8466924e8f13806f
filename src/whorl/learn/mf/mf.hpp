#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "whorl/core/matrix.hpp"
#include "whorl/core/sparse_rows.hpp"
#include "whorl/runtime/context.hpp"

/// Matrix factorization, for ratings and for implicit feedback. See docs/mf.md.
namespace whorl::mf {
inline constexpr std::size_t max_rank = 1024;
inline constexpr double max_value = 1e12;
/// Stands for a user or an item that the model lacks.
inline constexpr std::uint32_t unknown = UINT32_MAX;

struct Rating {
  std::uint32_t user = 0;
  std::uint32_t item = 0;
  float value = 0;
};

/// Any rank may hold any of them, in any order.
struct Ratings {
  std::size_t users = 0;
  std::size_t items = 0;
  std::span<const Rating> own;
};

enum class Method : std::uint8_t { als, sgd };
/// How ALS solves for a row: exactly, or by three steps of conjugate gradients from its last
/// values.
enum class Solver : std::uint8_t { automatic, cholesky, cg };
/// Both throw UsageError. The first solver's name is "auto".
[[nodiscard]] Method method_named(std::string_view text);
[[nodiscard]] Solver solver_named(std::string_view text);

struct Options {
  std::size_t rank = 0;
  Method method = Method::als;
  /// Listed pairs are 1 and weigh 1 + confidence × value; all others are 0 and weigh 1.
  bool is_implicit = false;
  double confidence = 1;
  std::optional<std::size_t> iterations;  ///< Unset: 15 for ALS, and 40 for SGD.
  double lambda = 0.1;
  double learning_rate = 0.5;
  Solver solver = Solver::automatic;
  /// The share of the pairs that is held out. The run then keeps its best iteration, and stops
  /// after `patience` that are worse.
  double validation = 0;
  std::size_t patience = 3;
  bool traces_training = false;  ///< Whether to take the training error after each iteration.
  std::uint64_t seed = 0;
};
/// Throws UsageError.
void check(const Options& options);

/// A prediction is the mean, plus the two biases, plus the product of the two rows of factors.
struct Model {
  bool is_implicit = false;
  double mean = 0;
  /// Each row has its factors and then its bias.
  Matrix<float> users;
  Matrix<float> items;
  SparseRows<std::uint32_t> seen;  ///< Each user's items, ascending.
};

struct Result {
  Model model;  ///< This rank's even_share of the users, and of the items.
  std::size_t iterations = 0;
  std::size_t best_iteration = 0;
  double train_rmse = 0;
  /// After each iteration. The held-out error is an RMSE; or, if implicit, how often a random item
  /// beats a held-out one.
  std::vector<double> training_errors;
  std::vector<double> validation_errors;
};

/// Collective. Throws InputError for unfit ratings, and Error if the training diverges.
[[nodiscard]] Result fit(Context& context, const Ratings& ratings, const Options& options);

/// Collective. The whole model, from each rank's share.
[[nodiscard]] Model gather(Context& context, Model share);

/// For a whole model. An `unknown` user or item has zeros.
[[nodiscard]] double predict(const Model& model, std::uint32_t user, std::uint32_t item);

struct Recommendation {
  std::uint32_t item = 0;
  double score = 0;
};

/// Finds users' best items in a whole model, which must outlive it. Of items that tie, the one
/// with more users comes first.
class Recommender {
 public:
  explicit Recommender(const Model& model);

  /// At most `count` for each user, the best first. Not collective.
  [[nodiscard]] SparseRows<Recommendation> best(const Context& context,
                                                std::span<const std::uint32_t> users,
                                                std::size_t count, bool keeps_seen = false) const;

 private:
  const Model& model_;
  std::vector<std::uint32_t> items_;  // Those that have users, in the order for ties.
  Matrix<float> panels_;
};
}  // namespace whorl::mf
