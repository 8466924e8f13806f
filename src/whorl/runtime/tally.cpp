#include "whorl/runtime/tally.hpp"

namespace whorl {
namespace {
/// MPI adds the digits, once all ranks agree on their places.
void allreduce(Cluster& cluster, std::span<BinnedSum> sums) {
  std::vector<std::int64_t> words;
  for (const BinnedSum& sum : sums) words.push_back(sum.place);
  cluster.allreduce_each(std::span(words), Max{});
  for (std::size_t at = 0; at < sums.size(); ++at) sums[at].raise_to(words[at]);
  words.clear();
  for (const BinnedSum& sum : sums) words.insert(words.end(), sum.digits, sum.digits + 3);
  cluster.allreduce_each(std::span(words), Sum{});
  for (std::size_t at = 0; at < sums.size(); ++at) std::copy_n(&words[3 * at], 3, sums[at].digits);
}
}  // namespace

// Threads share a large tally, as they then spend long between their additions.
Tally::Tally(const Context& context, std::size_t rows, std::size_t columns)
    : rows_(rows),
      copies_(rows * columns <= 1 << 15 ? context.threads().count() : 1),
      sums_(copies_ * rows, columns),
      locks_(copies_ * rows) {}

Matrix<double> Tally::total(Cluster& cluster, Range wanted) {
  const std::span sums = sums_.view().slice(0, rows_).values();
  for (std::size_t at = sums.size(); at < sums_.values().size(); ++at) {
    sums[at % sums.size()] += sums_.values()[at];
  }
  constexpr std::size_t step = 1 << 18;
  for (std::size_t first = 0; cluster.size() > 1 && first < sums.size(); first += step) {
    allreduce(cluster, sums.subspan(first, std::min(step, sums.size() - first)));
  }
  Matrix<double> totals(wanted.size(), sums_.columns());
  std::ranges::transform(sums_.view().slice(wanted.begin, wanted.size()).values(),
                         totals.values().begin(), &BinnedSum::value);
  return totals;
}
}  // namespace whorl
