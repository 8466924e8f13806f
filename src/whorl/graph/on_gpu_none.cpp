#include "whorl/graph/on_gpu.hpp"

namespace whorl::graph::detail {
namespace {
[[noreturn]] void refuse() { throw Error("this build has no CUDA"); }
}  // namespace

Buffer<std::int32_t> depths_on_gpu(Gpu&, const Graph&, Slot, Work&) { refuse(); }
Buffer<double> distances_on_gpu(Gpu&, const Graph&, Slot, double, Work&) { refuse(); }
Buffer<Slot> roots_on_gpu(Gpu&, const Graph&) { refuse(); }
std::unique_ptr<Walker> walker_on_gpu(Gpu&, const WalkSetup&, bool) { refuse(); }
}  // namespace whorl::graph::detail
