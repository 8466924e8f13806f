#include <gmock/gmock.h>

#include <numeric>

#include "support/failure.hpp"
#include "support/world.hpp"
#include "whorl/core/random.hpp"
#include "whorl/runtime/rotation.hpp"
#include "whorl/runtime/shared_model.hpp"

namespace whorl::test {
namespace {
using Kind = SharedModel::Kind;
using Rows = MatrixView<float>;
constexpr std::size_t users = 301;
constexpr std::size_t items = 97;

TEST(Rotation, EveryBlockMeetsEverySliceOnceAndInTheGridsOrder) {
  for (const std::size_t blocks : {1, 2, 3, 7}) {
    Context context(world(), {.threads = 3});
    const Grid grid(blocks);
    const Range own = grid.slices_of(world().rank(), world().size());
    std::vector<std::optional<std::vector<std::size_t>>> visitors(grid.slices());
    for (std::size_t slice = own.begin; slice < own.end; ++slice) visitors[slice].emplace();
    std::size_t merges = 0;
    rotate_model(context, grid,
                 {.visit = [&](std::size_t block, std::size_t slice,
                               std::size_t) { visitors[slice].value().push_back(block); },
                  .give_up =
                      [&](std::size_t slice) {
                        return to_bytes(std::exchange(visitors[slice], {}).value());
                      },
                  .take_over =
                      [&](std::size_t slice, std::span<const std::byte> bytes) {
                        visitors[slice] = from_bytes<std::vector<std::size_t>>(bytes);
                      },
                  .merge = [&] { ++merges; }});
    EXPECT_EQ(merges, grid.slices());
    for (std::size_t slice = 0; slice < grid.slices(); ++slice) {
      std::vector<std::size_t> expected;
      for (std::size_t turn = 0; turn < blocks; ++turn)
        expected.push_back((slice / 2 + turn) % blocks);
      EXPECT_EQ(visitors[slice], own.contains(slice) ? std::optional(expected) : std::nullopt);
    }
  }
}

TEST(Rotation, PartsHaveNearlyEqualWork) {
  std::vector<std::size_t> work(1000);
  for (std::size_t item = 0; item < work.size(); ++item) work[item] = 1 + 1000 / (item + 5);
  const std::size_t mean = std::reduce(work.begin(), work.end()) / 8;
  const std::vector<std::uint32_t> dealt = deal_by_work(work, 8);
  std::vector<std::size_t> loads(8);
  for (std::size_t item = 0; item < work.size(); ++item) loads[dealt[item]] += work[item];
  EXPECT_THAT(loads, testing::Each(testing::AnyOf(mean, mean + 1)));

  const Range own = even_share(work.size(), world().rank(), world().size());
  const auto edges = cut_by_work(world(), std::span(work).subspan(own.begin, own.size()), 8);
  Cluster alone;
  EXPECT_EQ(edges, cut_by_work(alone, work, 8));
  for (std::size_t part = 0; part < 8; ++part) {
    const auto load = std::reduce(work.data() + edges[part], work.data() + edges[part + 1]);
    EXPECT_LE(load, mean + work[edges[part]]);
  }
}

std::vector<Sample> own_samples(const Cluster& cluster) {
  const Random random(1);
  std::vector<Sample> samples;
  for (std::size_t at = cluster.rank(); at < 70'000; at += cluster.size()) {
    const double skew = random.uniform(1, at);
    samples.push_back({static_cast<std::uint32_t>(random.below(users, 0, at)),
                       static_cast<std::uint32_t>(skew * skew * items),
                       static_cast<float>(random.uniform(2, at))});
  }
  return samples;
}

/// The first column counts visits, and the second depends on their order.
void count_and_mix(std::span<const Sample> samples, Rows local, Rows shared, std::size_t) {
  for (const Sample& sample : samples) {
    const std::span user = local.row(sample.local_row);
    const std::span item = shared.row(sample.shared_row);
    ++user[0];
    ++item[0];
    item[1] += (sample.value + user[1] - item[1]) / 4;
    user[1] += (sample.value - item[1] - user[1]) / 4;
  }
}

std::array<std::vector<float>, 2> trained(Cluster& cluster, std::size_t threads, Sync sync,
                                          bool runs_free = false) {
  Context context(cluster, {.threads = threads});
  SharedModel model(
      context, {users, items, 3, sync, 5, 64, 2, runs_free}, own_samples(cluster),
      [](Kind, std::size_t row, std::span<float> values) { values[2] = static_cast<float>(row); });
  model.sweep(count_and_mix);
  model.sweep(count_and_mix);
  const auto whole = [&](Kind kind) {
    const Matrix<float> share = model.share(kind);
    return cluster.concatenate(std::vector(share.values().begin(), share.values().end()));
  };
  return {whole(Kind::local), whole(Kind::shared)};
}

void expect_each_sample_twice(std::span<const float> rows, std::uint32_t Sample::* row) {
  std::vector<float> visits(rows.size() / 3);
  for (const Sample& sample : own_samples(Cluster())) visits[sample.*row] += 2;
  for (std::size_t at = 0; at < visits.size(); ++at) {
    EXPECT_EQ(rows[3 * at], visits[at]);
    EXPECT_EQ(rows[3 * at + 2], at);
  }
}

class EachSync : public testing::TestWithParam<Sync> {};
INSTANTIATE_TEST_SUITE_P(, EachSync,
                         testing::Values(Sync::allreduce, Sync::rotation, Sync::locking,
                                         Sync::asynchronous));

TEST_P(EachSync, HasTheSameBytesOnAnyThreadsAndRanks) {
  Cluster alone;
  const auto expected = trained(alone, 1, GetParam());
  EXPECT_EQ(trained(world(), 3, GetParam()), expected);
  expect_each_sample_twice(expected[0], &Sample::local_row);
  if (GetParam() == Sync::rotation || GetParam() == Sync::locking)
    expect_each_sample_twice(expected[1], &Sample::shared_row);
}

TEST_P(EachSync, OneRanksFailureReachesAll) {
  Context context(world(), {.threads = 2});
  SharedModel model(context, {users, items, 3, GetParam()}, own_samples(world()),
                    [](Kind, std::size_t, std::span<float>) {});
  const auto fail = [](std::span<const Sample>, Rows, Rows, std::size_t) {
    if (world().is_root()) throw Error("on the first rank");
  };
  EXPECT_THAT([&] { model.sweep(fail); }, fails_with<Error>("on the first rank"));
}

TEST(SharedModel, ALagChangesWhatIsSeenAndRunningFreeLosesNoSample) {
  EXPECT_NE(trained(world(), 2, Sync::asynchronous), trained(world(), 2, Sync::allreduce));
  expect_each_sample_twice(trained(world(), 2, Sync::asynchronous, true)[0], &Sample::local_row);
}

TEST(SharedModel, RefusesARowThatItLacks) {
  Context context(world());
  EXPECT_THAT([&] { SharedModel(context, {users, items - 1, 3}, own_samples(world()), nullptr); },
              fails_with<UsageError>("lacks"));
}
}  // namespace
}  // namespace whorl::test
