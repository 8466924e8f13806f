#pragma once
#include <vector>

#include "whorl/cluster/cluster.hpp"

namespace whorl {
/// A parcel to each of some ranks, and one from each of some, that travel while this rank works on.
/// Only the thread that made the Cluster may use it, and it must call finish().
class Parcels {
 public:
  /// Parcels that are under way at the same time need different channels, from 1 up.
  Parcels(Cluster& cluster, int channel, const std::vector<std::size_t>& to,
          std::vector<Bytes> parcels, std::vector<std::size_t> from);

  /// How many leave this rank, and their size on the wire.
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// Moves them on, which MPI may not do by itself. Returns whether finish() would not wait.
  bool poll();
  /// What came, in the order of `from`.
  [[nodiscard]] std::vector<Bytes> finish();

 private:
  void receive_contents();

  Cluster& cluster_;
  int channel_;
  std::vector<std::size_t> from_;
  std::vector<Bytes> leaving_;
  std::vector<Bytes> arriving_;
  std::vector<std::uint64_t> leaving_lengths_;
  std::vector<std::uint64_t> arriving_lengths_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
  std::unique_ptr<detail::Transfer> sends_;
  std::unique_ptr<detail::Transfer> lengths_;
  std::unique_ptr<detail::Transfer> contents_;
};
}  // namespace whorl
