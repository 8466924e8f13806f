#pragma once
#include <gmock/gmock.h>

#include "whorl/runtime/context.hpp"

namespace whorl::test {
/// For tests that are skipped where there is no GPU.
class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    const GpuSurvey survey = survey_gpus();
    if (survey.usable.empty()) GTEST_SKIP() << survey.why_none;
  }

  /// A budget of 0 is the default one.
  Context open(std::size_t budget = 0) {
    return Context(alone_, {.threads = 2, .device = Device::cuda, .gpu_memory_bytes = budget});
  }

 private:
  Cluster alone_;
};
}  // namespace whorl::test
