#include "whorl/primitives/primitives.cuh"

#include <optional>

#include "gpu/on_gpu.hpp"
#include "primitives/checks.hpp"

namespace whorl::test {
class GpuRig : public OnGpu {
 protected:
  void TearDown() override {
    if (!context_) return;
    EXPECT_EQ(device().free_bytes(), device().budget_bytes());
  }

  Gpu& device() {
    if (!context_) context_.emplace(alone_, Resources{.threads = 2, .device = Device::cuda});
    return *context_->gpu();
  }
  template <class T>
  GpuBuffer<T> put(const std::vector<T>& items) {
    return to_gpu(device(), items);
  }
  template <class T>
  std::vector<T> get(const GpuBuffer<T>& items) {
    return to_host(device(), items);
  }

 private:
  Cluster alone_;
  std::optional<Context> context_;
};

INSTANTIATE_TYPED_TEST_SUITE_P(Gpu, Primitives, GpuRig);
}  // namespace whorl::test
