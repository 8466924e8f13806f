#pragma once
#include "whorl/core/buffer.hpp"
#include "whorl/core/gpu_buffer.hpp"
#include "whorl/precision/view.hpp"

namespace whorl::precision {
/// Where arrays lie and their work is done: pass `context.threads()` or `*context.gpu()`.
struct Processor {
  // NOLINTBEGIN(*-explicit-constructor)
  Processor(const Threads& given) : threads(&given) {}
  Processor(Gpu& given) : gpu(&given) {}
  // NOLINTEND(*-explicit-constructor)

  const Threads* threads = nullptr;
  Gpu* gpu = nullptr;
};

/// Numbers of one format, all zero at first. Each term has a plane of its own, and so has each limb
/// on a GPU, so that neighbouring lanes read neighbouring words.
class Array {
 public:
  Array(Processor processor, Format format, std::size_t size);

  [[nodiscard]] std::size_t size() const { return view_.size; }
  [[nodiscard]] Format format() const { return view_.format; }
  [[nodiscard]] View view() { return view_; }
  [[nodiscard]] ConstView view() const { return view_; }
  // NOLINTBEGIN(*-explicit-constructor)
  operator View() { return view_; }
  operator ConstView() const { return view_; }
  // NOLINTEND(*-explicit-constructor)

  /// How far apart the planes are. A power of two would make them compete for the cache's sets.
  [[nodiscard]] static std::size_t plane_words(std::size_t size);

 private:
  Buffer<std::uint64_t> on_host_;
  GpuBuffer<std::uint64_t> on_gpu_;
  View view_;
};

/// Copies numbers from the host to a new array on the GPU.
[[nodiscard]] Array upload(Gpu& gpu, ConstView numbers);
/// Copies numbers from the GPU to as many of the same format on the host.
void download(Gpu& gpu, ConstView from, View to);
}  // namespace whorl::precision
