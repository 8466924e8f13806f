#include "whorl/learn/lda/priors.hpp"

#include <cmath>
#include <numeric>

namespace whorl::lda {
namespace {
double log_gamma(double value) {
  int sign = 0;
  return lgamma_r(value, &sign);
}

double digamma(double value) {
  double shift = 0;
  for (; value < 8; ++value) shift += 1 / value;  // NOLINT(*-float-loop-counter)
  const double square = 1 / (value * value);
  return std::log(value) - 0.5 / value - square * (1. / 12 - square * (1. / 120 - square / 252)) -
         shift;
}

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}
}  // namespace

void Priors::shares(std::span<const Count> counts, std::span<double> row) const {
  std::ranges::copy(alpha, row.begin());
  double tokens = 0;
  for (const Count count : counts) {
    row[count.of] += count.times;
    tokens += count.times;
  }
  const double total = tokens + sum_of(alpha);
  for (double& share : row) share /= total;
}

void Histograms::allreduce(Cluster& cluster) {
  if (cluster.size() == 1) return;
  cluster.allreduce_each(std::span(small_), Sum{});
  cluster.allreduce_each(std::span(large_), [](auto& into, const auto& from) {
    for (const auto& [value, times] : from) into[value] += times;
  });
}

double Histograms::sum(std::size_t kind, double prior, double (*function)(double)) const {
  const double at_zero = function(prior);
  double total = 0;
  const auto add_term = [&](std::size_t value, std::int64_t times) {
    if (times > 0)
      total +=
          static_cast<double>(times) * (function(prior + static_cast<double>(value)) - at_zero);
  };
  for (std::size_t value = 1; value < few; ++value) add_term(value, small_[kind * few + value]);
  for (const auto& [value, times] : large_[kind]) add_term(value, times);
  return total;
}

double Evidence::log_likelihood(const Priors& priors) const {
  double total = of_words.sum(0, priors.beta, log_gamma) -
                 sizes.sum(0, vocabulary * priors.beta, log_gamma) -
                 lengths.sum(0, sum_of(priors.alpha), log_gamma);
  for (std::size_t topic = 0; topic < priors.alpha.size(); ++topic)
    total += in_documents.sum(topic, priors.alpha[topic], log_gamma);
  return total;
}

void Evidence::improve(Priors& priors) const {
  constexpr int steps = 5;
  const auto scale = [](double& prior, double factor) {
    prior = std::clamp(prior * factor, least_prior, greatest_prior);
  };
  for (int step = 0; step < steps; ++step) {
    const double of_lengths = lengths.sum(0, sum_of(priors.alpha), digamma);
    for (std::size_t topic = 0; topic < priors.alpha.size(); ++topic)
      scale(priors.alpha[topic],
            in_documents.sum(topic, priors.alpha[topic], digamma) / of_lengths);
    scale(priors.beta, of_words.sum(0, priors.beta, digamma) /
                           (vocabulary * sizes.sum(0, vocabulary * priors.beta, digamma)));
  }
}
}  // namespace whorl::lda
