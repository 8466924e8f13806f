// Factorizes made-up ratings with each of the four ways to share a model. All but the seconds and
// the bytes are the same on any number of threads and ranks.
//
//   mpirun -n 3 four_ways [RATINGS [SWEEPS]]
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "whorl/core/random.hpp"
#include "whorl/precision/exact_sum.hpp"
#include "whorl/runtime/program.hpp"
#include "whorl/runtime/shared_model.hpp"

using Samples = std::span<const whorl::Sample>;
using Rows = whorl::MatrixView<float>;
constexpr std::size_t width = 16;

std::vector<whorl::Sample> made_up(whorl::Range numbers, std::size_t users, std::size_t films) {
  const whorl::Random random(0);
  std::vector<whorl::Sample> ratings;
  for (std::size_t number = numbers.begin; number < numbers.end; ++number) {
    const auto user = static_cast<std::uint32_t>(random.below(users, 0, number));
    const auto film = static_cast<std::uint32_t>(random.below(films, 1, number));
    double value = (random.uniform(2, number) - 0.5) / 2;
    for (std::size_t at = 0; at < 4; ++at)
      value += 4 * (random.uniform(3 + at, user) - 0.5) * (random.uniform(7 + at, film) - 0.5);
    ratings.push_back({user, film, static_cast<float>(value)});
  }
  return ratings;
}

float error_of(whorl::Sample rating, Rows users, Rows films) {
  const std::span user = users.row(rating.local_row);
  return rating.value -
         std::inner_product(user.begin(), user.end(), films.row(rating.shared_row).begin(), 0.F);
}

void descend(Samples ratings, Rows users, Rows films, std::size_t /*thread*/) {
  for (const whorl::Sample rating : ratings) {
    const float step = 0.04F * error_of(rating, users, films);
    const std::span user = users.row(rating.local_row);
    const std::span film = films.row(rating.shared_row);
    for (std::size_t at = 0; at < width; ++at)
      film[at] += step * std::exchange(user[at], user[at] + step * film[at]);
  }
}

void start(whorl::SharedModel::Kind kind, std::size_t row, std::span<float> values) {
  whorl::RandomStream random(whorl::Random(1).bits(static_cast<int>(kind), row));
  for (float& value : values) value = (random.uniform_float() - 0.5F) / 4;
}

double squared_errors(whorl::Context& context, whorl::SharedModel& model) {
  std::vector<whorl::ExactSum> sums(context.threads().count());
  model.visit_held_out([&](Samples ratings, Rows users, Rows films, std::size_t thread) {
    for (const whorl::Sample rating : ratings)
      sums[thread] += std::pow(error_of(rating, users, films), 2);
  });
  for (std::size_t thread = 1; thread < sums.size(); ++thread) sums[0] += sums[thread];
  return context.cluster().allreduce(sums[0], whorl::Sum{}).value();
}

int main(int argc, char** argv) {
  return whorl::run_program("four_ways", [&](whorl::Cluster& cluster) {
    const std::size_t count = argc > 1 ? std::stoul(argv[1]) : 200'000;
    const std::size_t sweeps = argc > 2 ? std::stoul(argv[2]) : 10;
    const std::size_t users = count / 100 + 1;
    const std::size_t films = count / 200 + 1;
    const std::size_t tests = users * 10;
    whorl::Context context(cluster);
    const auto own = [&](std::size_t first, std::size_t total) {
      const whorl::Range share = whorl::even_share(total, cluster.rank(), cluster.size());
      return made_up({first + share.begin, first + share.end}, users, films);
    };
    for (const char* way : {"allreduce", "rotation", "locking", "asynchronous"}) {
      whorl::SharedModel model(context, {users, films, width, whorl::sync_named(way)},
                               own(0, count), start, own(count, tests));
      std::chrono::duration<double> seconds{};
      for (std::size_t sweep = 1; sweep <= sweeps; ++sweep) {
        const auto before = std::chrono::steady_clock::now();
        model.sweep(descend);
        seconds += std::chrono::steady_clock::now() - before;
        const double rmse = std::sqrt(squared_errors(context, model) / static_cast<double>(tests));
        const std::size_t bytes = cluster.allreduce(model.sent_bytes(), whorl::Sum{});
        if (cluster.is_root())
          std::printf("%s\t%zu\t%.9g\t%.4f\t%zu\n", way, sweep, rmse, seconds.count(), bytes);
      }
    }
  });
}
