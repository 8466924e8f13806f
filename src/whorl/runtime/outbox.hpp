#pragma once
#include "whorl/runtime/context.hpp"

namespace whorl {
/// Messages that wait to be sent to their ranks together.
class Outbox {
 public:
  explicit Outbox(Cluster& cluster) : cluster_(cluster), parcels_(cluster.size()) {}

  void add(std::size_t rank, std::span<const std::byte> first,
           std::span<const std::byte> second = {}) {
    Bytes& parcel = parcels_[rank];
    const std::uint64_t bytes = first.size() + second.size();
    for (const auto part :
         {std::as_bytes(std::span<const std::uint64_t>(&bytes, 1)), first, second})
      parcel.insert(parcel.end(), part.begin(), part.end());
    parcel.resize(round_up(parcel.size(), sizeof bytes));
  }

  /// Collective. Calls `receive` with each message for this rank, aligned to 8 bytes. If that
  /// throws, every rank does.
  template <class Receive>
  void deliver(const Receive& receive) {
    const std::vector<Bytes> arrived =
        cluster_.exchange(std::exchange(parcels_, std::vector<Bytes>(cluster_.size())));
    cluster_.together([&] {
      for (std::span<const std::byte> rest : arrived) {
        while (!rest.empty()) {
          const auto bytes = from_bytes<std::uint64_t>(rest);
          receive(rest.subspan(sizeof bytes, bytes));
          rest = rest.subspan(sizeof bytes + round_up(bytes, sizeof bytes));
        }
      }
    });
  }

 private:
  Cluster& cluster_;
  std::vector<Bytes> parcels_;
};

/// Collective. Fills all ranks' `items` with the root's, in pieces that suit a spilled buffer.
template <class T>
void share_from_root(const Context& context, std::span<T> items) {
  if (context.cluster().size() == 1) return;
  context.memory().for_runs(items.size(), [&](Range run) {
    const std::span piece = items.subspan(run.begin, run.size());
    std::vector<T> copy(piece.begin(), piece.end());
    context.cluster().broadcast(copy);
    std::ranges::copy(copy, piece.begin());
  });
}
}  // namespace whorl
