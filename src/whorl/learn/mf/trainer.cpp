#include "whorl/learn/mf/trainer.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

namespace whorl::mf {
namespace {
void check_ratings(const Ratings& ratings, const Options& options) {
  if (std::max(ratings.users, ratings.items) >= unknown)
    throw InputError("there are more than the limit of 2^32 - 2 users or items");
  for (const Rating& rating : ratings.own) {
    if (rating.user >= ratings.users || rating.item >= ratings.items)
      throw InputError("a rating names a user or an item beyond their number");
    if (!(std::abs(rating.value) * options.confidence <= max_value))
      throw InputError(fmt::format("the value {} isn't within the limit of ±{:g}", rating.value,
                                   max_value / options.confidence));
    if (options.is_implicit && rating.value < 0)
      throw InputError(fmt::format("implicit feedback can't be negative, as {} is", rating.value));
  }
}
}  // namespace

Problem::Problem(Context& run, const Ratings& all, const Options& chosen)
    : context(run), ratings(all), options(chosen), split_key(Random(chosen.seed).bits(1, 0)) {
  Cluster& cluster = context.cluster();
  cluster.together([&] { check_ratings(ratings, options); });
  for (const Rating& rating : ratings.own) ++(is_held_out(rating) ? held_out : training);
  held_out = cluster.allreduce(held_out, Sum{});
  training = cluster.allreduce(training, Sum{});
  if (training + held_out == 0) throw InputError("there are no ratings");
  if (training == 0 || (held_out == 0 && options.validation > 0))
    throw InputError(
        fmt::format("there are too few ratings to hold out {} of them", options.validation));
  if (options.is_implicit) return;
  const auto mean_of = [&](const auto& term) {
    std::vector<ExactSum> sums(context.threads().count());
    context.threads().for_ranges(ratings.own.size(), 1 << 14, [&](Range range, std::size_t thread) {
      std::vector<double> terms;
      for (const Rating& rating : ratings.own.subspan(range.begin, range.size())) {
        if (!is_held_out(rating)) terms.push_back(term(rating.value));
      }
      sums[thread] += terms;
    });
    return total_of(cluster, sums) / static_cast<double>(training);
  };
  mean = mean_of([](double value) { return value; });
  const double variance = mean_of([&](double value) { return (value - mean) * (value - mean); });
  if (variance > 1e-24) deviation = std::sqrt(variance);
}

bool Problem::is_held_out(const Rating& rating) const {
  return options.validation > 0 &&
         RandomStream(split_key + (std::uint64_t{rating.user} << 32 | rating.item)).uniform() <
             options.validation;
}

void Problem::start(bool is_item, std::size_t row, std::span<float> values) const {
  constexpr double spread = 0.1;
  RandomStream random(Random(options.seed).bits(is_item ? 3 : 2, row));
  for (std::size_t at = 0; at < options.rank; at += 2) {
    const float radius =
        static_cast<float>(spread) * std::sqrt(-2 * std::log(1 - random.uniform_float()));
    const float angle = 2 * std::numbers::pi_v<float> * random.uniform_float();
    values[at] = radius * std::cos(angle);
    if (at + 1 < options.rank) values[at + 1] = radius * std::sin(angle);
  }
}

void fail_diverged(const Options& options) {
  if (options.method == Method::als)
    throw Error("the factors grew past all bounds; raise lambda, or scale the values down");
  throw Error(fmt::format("the training diverged; lower the learning rate, which is {}",
                          options.learning_rate));
}

double total_of(Cluster& cluster, std::span<const ExactSum> sums) {
  ExactSum total;
  for (const ExactSum& sum : sums) total += sum;
  return cluster.allreduce(total, Sum{}).value();
}

void allgather_rows(Cluster& cluster, MatrixView<float> whole, Range own) {
  if (cluster.size() == 1) return;
  const auto bytes = std::as_bytes(whole.slice(own.begin, own.size()).values());
  std::byte* next = std::as_writable_bytes(whole.values()).data();
  for (const Bytes& part : cluster.allgather_bytes({bytes.begin(), bytes.end()}))
    next = std::ranges::copy(part, next).out;
}
}  // namespace whorl::mf
