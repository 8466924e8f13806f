#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "whorl/core/threads.hpp"

struct CUstream_st;

namespace whorl {
/// `automatic` picks a GPU only for paths that have been proven on one: see docs/gpu.md.
enum class Device : std::uint8_t { automatic, cpu, cuda };

/// From "auto", "cpu" or "cuda". Throws UsageError.
[[nodiscard]] Device device_named(std::string_view text);

struct GpuFacts {
  int ordinal = 0;  ///< Among those that this process can see.
  std::string name;
  std::string uuid;    ///< As bytes.
  int capability = 0;  ///< 86 for 8.6.
  std::size_t memory_bytes = 0;
  int multiprocessors = 0;
  bool is_current = false;  ///< For this thread, as PyTorch and the like may have set it.
};

struct GpuSurvey {
  std::vector<GpuFacts> usable;
  std::string why_none;
};

/// Loads the driver, if there is one.
[[nodiscard]] GpuSurvey survey_gpus();

/// One rank's GPU, used by one thread at a time. Kernels, copies and allocations take effect
/// in the order of the calls, while the caller goes on. Any call may throw Error.
class Gpu {
 public:
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  virtual ~Gpu() = default;

  [[nodiscard]] const GpuFacts& facts() const { return facts_; }
  [[nodiscard]] std::size_t budget_bytes() const { return budget_bytes_; }
  [[nodiscard]] std::size_t free_bytes() const { return budget_bytes_ - used_bytes_; }
  [[nodiscard]] std::size_t peak_bytes() const { return peak_bytes_; }
  [[nodiscard]] std::size_t uploaded_bytes() const { return uploaded_bytes_; }

  /// A thread other than the one that opened it calls this first.
  virtual void serve_this_thread() {}
  /// Lowers the budget to an equal share of nine tenths of the card's free memory. Opening takes
  /// some, so all `sharers` should have opened the card, and none have allocated yet.
  void take_share(std::size_t sharers);
  /// Throws Error unless `bytes` are free. They are needed for `what`.
  void require_room(std::size_t bytes, std::string_view what) const;
  /// For GpuBuffer.
  [[nodiscard]] void* allocate(std::size_t bytes);
  void release(void* address, std::size_t bytes) noexcept;

  /// The source may change as soon as this returns.
  void upload(std::span<const std::byte> from, void* to);
  /// Returns when the bytes are there.
  virtual void download(const void* from, std::span<std::byte> to) = 0;
  virtual void copy(const void* from, void* to, std::size_t bytes) = 0;
  virtual void clear(void* address, std::size_t bytes) = 0;

  /// Runs the uploads of `feed` beside the kernels of `work`. Both follow all earlier calls, and
  /// all later calls follow both. `work` should not wait for a result.
  virtual void overlap(const std::function<void()>& work, const std::function<void()>& feed) = 0;
  virtual void wait() = 0;
  [[nodiscard]] virtual CUstream_st* stream() const = 0;

 protected:
  Gpu(GpuFacts facts, std::size_t budget_bytes)
      : facts_(std::move(facts)), budget_bytes_(budget_bytes) {}

 private:
  [[nodiscard]] virtual std::size_t free_on_card() const = 0;
  virtual void* take_from_pool(std::size_t bytes) = 0;
  virtual void return_to_pool(void* address) noexcept = 0;
  virtual void send(std::span<const std::byte> from, void* to) = 0;

  GpuFacts facts_;
  std::size_t budget_bytes_;
  std::size_t used_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
  std::size_t uploaded_bytes_ = 0;
};

/// Makes the card this thread's current one. `threads` fill the pinned buffers.
[[nodiscard]] std::unique_ptr<Gpu> open_gpu(const GpuFacts& facts, std::size_t budget_bytes,
                                            const std::shared_ptr<const Threads>& threads);
}  // namespace whorl
