#pragma once
#include "whorl/primitives/arrays.hpp"
#include "whorl/primitives/tiles.hpp"

namespace whorl {
class Gpu;
}

namespace whorl::primitives {
/// Calls body(index) for each index below `count`, in any order and at the same time.
template <class Body>
void for_each(const Threads& threads, std::size_t count, const Body& body,
              std::size_t grain = detail::tile_items<double>) {
  threads.for_ranges(count, grain, [&](Range tile, std::size_t) {
    const auto own = body;  // The compiler then knows that no store changes what it captured.
    for (std::size_t index = tile.begin; index < tile.end; ++index) own(index);
  });
}

/// Defined in primitives.cuh.
template <FunctionObject Body>
void for_each(Gpu& gpu, std::size_t count, const Body& body);

namespace detail {
template <class In, class Out, class Function>
struct Map {
  std::span<const In> in;
  std::span<Out> out;
  Function function;
  WHORL_PORTABLE void operator()(std::size_t index) const { out[index] = function(in[index]); }
};

template <class T, class Index, bool scatters>
struct Permute {
  std::span<const T> in;
  std::span<const Index> indices;
  std::span<T> out;
  WHORL_PORTABLE void operator()(std::size_t index) const {
    const auto other = static_cast<std::size_t>(indices[index]);
    out[scatters ? other : index] = in[scatters ? index : other];
  }
};
}  // namespace detail

/// out[i] = function(in[i]). The two may be the same array.
template <class Device, Array In, Array Out, class Function>
void map(Device& device, const In& in, Out&& out, const Function& function) {
  static_assert(FunctionObject<Function> || !std::is_same_v<Device, Gpu>,
                "a GPU can't call a function through the host's pointer");
  detail::require_room(std::size(out), std::size(in));
  const detail::Map<ItemOf<In>, ItemOf<Out>, std::decay_t<Function>> body{in, out, function};
  if constexpr (!std::is_same_v<Device, Gpu> && sizeof(ItemOf<Out>) > sizeof(double)) {
    // Large items, such as extended numbers, may be dear enough to share out by the few.
    const std::size_t share = std::size(in) / (16 * device.count());
    primitives::for_each(device, std::size(in), body, std::clamp<std::size_t>(share, 8, 4096));
  } else {
    primitives::for_each(device, std::size(in), body);
  }
}

/// out[i] = in[indices[i]]. Each index must lie within `in`.
template <class Device, Array In, Array Indices, Array Out>
void gather(Device& device, const In& in, const Indices& indices, Out&& out) {
  detail::require_room(std::size(out), std::size(indices));
  primitives::for_each(device, std::size(indices),
                       detail::Permute<ItemOf<In>, ItemOf<Indices>, false>{in, indices, out});
}

/// out[indices[i]] = in[i]. The indices must differ, and lie within `out`.
template <class Device, Array In, Array Indices, Array Out>
void scatter(Device& device, const In& in, const Indices& indices, Out&& out) {
  detail::require_room(std::size(indices), std::size(in));
  primitives::for_each(device, std::size(in),
                       detail::Permute<ItemOf<In>, ItemOf<Indices>, true>{in, indices, out});
}
}  // namespace whorl::primitives
