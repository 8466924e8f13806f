// Machines and failures that real hardware can't be asked to show.
#include "gpu/on_gpu.hpp"
#include "host_gpu.hpp"
#include "learn/samples.hpp"
#include "support/failure.hpp"

namespace whorl::test {
namespace {
using host_gpu::machine;

class HostGpu : public OnGpu {
  void TearDown() override {
    EXPECT_EQ(machine().live_objects, 0);
    machine() = {};
  }
};

TEST_F(HostGpu, EachReasonForNoGpuIsGiven) {
  const auto expect_reason = [&](const host_gpu::Machine& setting, const std::string& reason) {
    machine() = setting;
    EXPECT_THAT([&] { return open(); }, fails_with<Error>(reason));
  };
  expect_reason({.driver_version = 0}, "no NVIDIA driver is installed");
  expect_reason({.driver_version = 12040}, "the NVIDIA driver is for CUDA 12.4, and this build");
  expect_reason({.capabilities = {}}, "the NVIDIA driver finds no GPU");
  expect_reason({.capabilities = {75}}, "has compute capability 7.5, and Whorl needs 8.0");
}

TEST_F(HostGpu, AnOldCardIsPassedOver) {
  machine().capabilities = {61, 86};
  EXPECT_EQ(open().gpu()->facts().ordinal, 1);
}

TEST_F(HostGpu, ALoneProcessKeepsToItsCurrentCard) {
  machine().current = 1;
  EXPECT_EQ(open().gpu()->facts().ordinal, 1);
}

TEST_F(HostGpu, TheBudgetIsNoMoreThanIsFree) {
  machine().free_bytes = 10'000'000;
  EXPECT_EQ(open().gpu()->budget_bytes(), 9'000'000);
  EXPECT_EQ(open(20'000'000).gpu()->budget_bytes(), 9'000'000);
}

TEST_F(HostGpu, AutomaticStaysOnTheCpu) {
  Cluster alone;
  EXPECT_EQ(Context(alone).gpu(), nullptr);
}

TEST_F(HostGpu, AFailureOfAnyCallIsAnErrorAndLeaksNothing) {
  const auto points = make_points(Shape::blobs, 520, 2, 1);
  std::size_t call = 1;
  for (;; ++call) {
    machine().calls_until_failure = call;
    try {
      Context context = open(175'000);
      std::ignore = kmeans::fit(context, points.view(), {.clusters = 2, .max_iterations = 1});
      ASSERT_GT(machine().calls_until_failure, 0) << "call " << call << " failed unnoticed";
      break;
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), testing::HasSubstr("unknown error"));
      ASSERT_EQ(machine().live_objects, 0);
    }
  }
  EXPECT_GT(call, 50);
}
}  // namespace
}  // namespace whorl::test
