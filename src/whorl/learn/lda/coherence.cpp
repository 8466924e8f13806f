#include <bit>
#include <cmath>

#include "whorl/learn/lda/tokens.hpp"
#include "whorl/runtime/group_rows.hpp"

namespace whorl::lda {
namespace {
constexpr std::size_t seats_each = 10;

/// A word's place among the commonest of a topic.
struct Seat {
  std::uint32_t topic = 0;
  std::uint32_t place = 0;
  auto operator<=>(const Seat&) const = default;
};

/// For each topic and each pair of its top words, the documents that have both.
Matrix<std::int64_t> count_pairs(Context& context, const Counts& documents,
                                 const SparseRows<Seat>& seats, std::size_t topics) {
  const std::size_t threads = context.threads().count();
  Matrix<std::int64_t> pairs(threads, topics * seats_each * seats_each);
  for_runs_of(context.threads(), documents, 1 << 14, [&](Range rows, std::size_t thread) {
    TopicCounter present(topics);
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (const Count count : documents.row(row)) {
        for (const Seat seat : seats.row(count.of)) present.add(seat.topic, 1U << seat.place);
      }
      present.drain([&](Count places) {
        std::int64_t* const own = &pairs.row(thread)[places.of * seats_each * seats_each];
        for (std::uint32_t ones = places.times; ones != 0; ones &= ones - 1) {
          for (std::uint32_t others = ones; others != 0; others &= others - 1)
            ++own[std::countr_zero(ones) * seats_each + std::countr_zero(others)];
        }
      });
    }
  });
  for (std::size_t thread = 1; thread < threads; ++thread)
    std::ranges::transform(pairs.row(0), pairs.row(thread), pairs.row(0).begin(), std::plus());
  context.cluster().allreduce_each(pairs.row(0), Sum{});
  return Matrix<std::int64_t>(MatrixView(pairs.row(0).data(), topics * seats_each, seats_each));
}

double mean_information(MatrixView<const std::int64_t> pairs, std::size_t words, double documents) {
  double sum = 0;
  for (std::size_t one = 0; one < words; ++one) {
    for (std::size_t other = one + 1; other < words; ++other) {
      const double both = static_cast<double>(pairs.row(one)[other]) / documents;
      const double apart = static_cast<double>(pairs.row(one)[one]) / documents *
                           static_cast<double>(pairs.row(other)[other]) / documents;
      sum += both == 0 ? -1 : both == 1 ? 1 : std::log(both / apart) / -std::log(both);
    }
  }
  return words < 2 ? 0 : 2 * sum / static_cast<double>(words * (words - 1));
}
}  // namespace

std::vector<std::vector<Count>> top_words(Cluster& cluster, const Counts& own_topics,
                                          std::size_t count) {
  std::vector<std::vector<Count>> tops;
  for (std::size_t row = 0; row < own_topics.rows(); ++row) {
    const auto top = own_topics.row(row).first(std::min(count, own_topics.row(row).size()));
    tops.emplace_back(top.begin(), top.end());
  }
  return cluster.concatenate(tops);
}

std::vector<double> coherence(Context& context, const Counts& documents, std::size_t words,
                              const Counts& own_topics) {
  Cluster& cluster = context.cluster();
  cluster.together([&] { check_documents(documents, words, {0, documents.rows()}); });
  const auto tops = top_words(cluster, own_topics, seats_each);
  Context alone = context.alone();
  const auto seats =
      group_rows<Seat>(alone, {0, words}, tops.size(), [&](std::size_t topic, const auto& emit) {
        for (std::uint32_t place = 0; place < tops[topic].size(); ++place)
          emit(tops[topic][place].of, Seat{static_cast<std::uint32_t>(topic), place});
      });
  const Matrix<std::int64_t> pairs = count_pairs(context, documents, seats, tops.size());
  const auto total = static_cast<double>(cluster.allreduce(documents.rows(), Sum{}));
  std::vector<double> scores;
  for (std::size_t topic = 0; topic < tops.size(); ++topic)
    scores.push_back(mean_information(pairs.view().slice(topic * seats_each, seats_each),
                                      tops[topic].size(), total));
  return scores;
}
}  // namespace whorl::lda
