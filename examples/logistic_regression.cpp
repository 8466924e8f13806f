// Logistic regression by gradient descent: map each block to its gradient, then allreduce.
// It prints the same digits on any number of threads and ranks.
//
//   mpirun -n 3 logistic_regression [CHECKPOINT_FOLDER]
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "whorl/cluster/collectives.hpp"
#include "whorl/core/random.hpp"
#include "whorl/precision/exact_sum.hpp"
#include "whorl/runtime/iterate.hpp"
#include "whorl/runtime/program.hpp"

using Vector = std::array<double, 3>;
constexpr std::size_t total_rows = 50'000;
constexpr Vector true_weights{-0.5, 2, -1};

double probability(const Vector& weights, const Vector& features) {
  return 1 /
         (1 + std::exp(-std::inner_product(weights.begin(), weights.end(), features.begin(), 0.0)));
}

struct Regression {
  using Model = Vector;
  using Result = whorl::ArrayTable<whorl::ExactSum>;

  whorl::Cluster& cluster;

  [[nodiscard]] whorl::Blocks blocks() const {
    return whorl::Blocks::share(cluster, total_rows, 1024);
  }

  static void map(const Vector& weights, const whorl::Block& block, Result& result) {
    // Rows are made up from their index, so each is the same whichever rank makes it.
    const whorl::Random random(0);
    Vector gradient{};
    for (std::size_t row = block.items.begin; row < block.items.end; ++row) {
      const Vector features{1, 4 * random.uniform(0, row) - 2, 4 * random.uniform(1, row) - 2};
      const double outcome = random.uniform(2, row) < probability(true_weights, features) ? 1 : 0;
      const double miss = probability(weights, features) - outcome;
      for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] += miss * features[i];
    }
    // Plain sums within a logical block, and exact ones between blocks.
    const auto sums = result.array(0, gradient.size());
    for (std::size_t i = 0; i < gradient.size(); ++i) sums[i] += gradient[i];
  }

  whorl::Verdict collect(Result result, Vector& weights) const {
    allreduce(cluster, result);
    double steepest = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const double slope = result.array(0, weights.size())[i].value() / total_rows;
      weights[i] -= 5 * slope;
      steepest = std::max(steepest, std::abs(slope));
    }
    return steepest < 1e-6 ? whorl::Verdict::stop : whorl::Verdict::go_on;
  }
};

int main(int argc, char** argv) {
  return whorl::run_program("logistic_regression", [&](whorl::Cluster& cluster) {
    whorl::Context context(cluster, {.checkpoint = {.folder = argc > 1 ? argv[1] : ""}});
    context.checkpoint().identify({{"rows", std::to_string(total_rows)}});
    Regression job{cluster};
    Vector weights{};
    whorl::iterate(context, job, weights, {.max_iterations = 500});
    if (cluster.is_root()) std::printf("%.17g %.17g %.17g\n", weights[0], weights[1], weights[2]);
  });
}
