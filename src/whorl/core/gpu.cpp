#include "whorl/core/gpu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "whorl/core/error.hpp"

namespace whorl {
Device device_named(std::string_view text) {
  if (text == "auto") return Device::automatic;
  if (text == "cpu") return Device::cpu;
  if (text == "cuda") return Device::cuda;
  throw UsageError(fmt::format("the device must be auto, cpu or cuda, not '{}'", text));
}

void Gpu::take_share(std::size_t sharers) {
  budget_bytes_ = std::min(budget_bytes_, free_on_card() / 10 * 9 / sharers);
}

void Gpu::require_room(std::size_t bytes, std::string_view what) const {
  if (bytes <= free_bytes()) return;
  const auto mebibytes = [](std::size_t count) { return static_cast<double>(count) / 0x1p20; };
  const auto down = [&](std::size_t count) { return std::floor(100 * mebibytes(count)) / 100; };
  throw Error(fmt::format(
      "the GPU has no room for {}: that takes {:.2f} MiB, and {:.2f} MiB are left of its memory "
      "budget of {:.2f} MiB",
      what, std::ceil(100 * mebibytes(bytes)) / 100, down(free_bytes()), down(budget_bytes_)));
}

void* Gpu::allocate(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  require_room(bytes, "an array");
  void* address = take_from_pool(bytes);
  used_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, used_bytes_);
  return address;
}

void Gpu::release(void* address, std::size_t bytes) noexcept {
  if (address == nullptr) return;
  return_to_pool(address);
  used_bytes_ -= bytes;
}

void Gpu::upload(std::span<const std::byte> from, void* to) {
  send(from, to);
  uploaded_bytes_ += from.size();
}
}  // namespace whorl
