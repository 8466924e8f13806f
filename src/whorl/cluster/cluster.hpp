#pragma once
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "whorl/cluster/reduction.hpp"
#include "whorl/cluster/transport.hpp"
#include "whorl/core/bytes.hpp"

namespace whorl {
/// The ranks of one run, and operations on plain values between them. A process that no launcher
/// started is a cluster of one rank, and never starts MPI.
///
/// Every rank calls the operations in the same order, on the thread that made the Cluster.
/// Values may be of any size. `T` is anything that core/bytes.hpp serialises.
class Cluster {
 public:
  /// This process alone.
  Cluster() = default;

  /// All the processes that the launcher started. End with finish() or fail().
  /// Throws Error if the launcher and the MPI library disagree on how many there are.
  [[nodiscard]] static Cluster join();

  /// Whether mpirun, srun or the like started this process.
  [[nodiscard]] static bool has_launcher();
  [[nodiscard]] static std::string mpi_library();

  [[nodiscard]] std::size_t rank() const { return transport_ ? transport_->rank() : 0; }
  [[nodiscard]] std::size_t size() const { return transport_ ? transport_->size() : 1; }
  [[nodiscard]] bool is_root() const { return rank() == 0; }
  /// The same number for all ranks that share memory.
  [[nodiscard]] std::size_t host() const { return transport_ ? transport_->host() : 0; }

  /// The most that one MPI call carries, from 8 bytes to 1 GiB. All ranks must set the same.
  void set_piece_bytes(std::size_t bytes);

  void barrier();

  /// Replaces `value` with the root's.
  template <class T>
  void broadcast(T& value, std::size_t root = 0) {
    if (size() == 1) return;
    Bytes bytes = rank() == root ? to_bytes(value) : Bytes{};
    broadcast_bytes(bytes, root);
    if (rank() != root) value = from_bytes<T>(bytes);
  }

  /// Every rank's value, in rank order.
  template <class T>
  [[nodiscard]] std::vector<T> allgather(const T& value) {
    std::vector<T> values;
    for (const Bytes& bytes : allgather_bytes(to_bytes(value))) {
      values.push_back(from_bytes<T>(bytes));
    }
    return values;
  }

  /// Every rank's items, in rank order, as one list.
  template <class T>
  [[nodiscard]] std::vector<T> concatenate(const std::vector<T>& items) {
    std::vector<T> all;
    for (const auto& part : allgather(items)) all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  /// Combines `values`, equally many on every rank, element by element.
  template <class T, class Combine>
  void allreduce_each(std::span<T> values, Combine combine) {
    if (size() == 1) return;
    if constexpr (NativeReduction<Combine, T>) {
      allreduce_native(std::as_writable_bytes(values), scalar_of<T>(), Combine::reduction);
    } else {
      const auto parts = allgather(std::vector<T>(values.begin(), values.end()));
      for (std::size_t index = 0; index < values.size(); ++index) {
        values[index] = parts.front()[index];
        for (const auto& part : std::span(parts).subspan(1)) combine(values[index], part[index]);
      }
    }
  }

  /// All ranks' values combined.
  template <class T, class Combine>
  [[nodiscard]] T allreduce(T value, Combine combine) {
    allreduce_each(std::span(&value, 1), combine);
    return value;
  }

  /// Where one rank's items stand among those of all ranks, taken in rank order.
  struct Placement {
    std::size_t first = 0;
    std::size_t total = 0;
  };
  [[nodiscard]] Placement place(std::size_t count);

  /// Runs `work`, which must not communicate. If it throws on any rank, every rank throws the
  /// lowest such rank's error, so all can leave together.
  void together(const std::function<void()>& work);

  /// One rank's half of a message to or from another; the rest take no part.
  void send(std::span<const std::byte> bytes, std::size_t to);
  [[nodiscard]] Bytes receive(std::size_t from);

  /// Sends to one rank while receiving from another.
  [[nodiscard]] Bytes shift(Bytes bytes, std::size_t to, std::size_t from);
  /// Sends parcels[r] to rank r. Returns what each rank sent here.
  [[nodiscard]] std::vector<Bytes> exchange(std::vector<Bytes> parcels);
  /// Hands all ranks' bytes to `consume` on the root, in rank order and in pieces of any length. If
  /// it throws, every rank does.
  void stream_to_root(std::span<const std::byte> share,
                      const std::function<void(std::span<const std::byte>)>& consume);
  /// Fills `target` on each rank from the root's `source`, from the `offset` that the rank names.
  /// Throws InputError on every rank if the source is too short.
  void fetch_from_root(std::span<const std::byte> source, std::size_t offset,
                       std::span<std::byte> target);
  void broadcast_bytes(Bytes& bytes, std::size_t root);
  [[nodiscard]] std::vector<Bytes> allgather_bytes(Bytes bytes);

  /// Ends a run that went well.
  void finish();

  /// Ends a run that failed on this rank, whatever the others are doing. `report` is called on one
  /// of the ranks that failed. Returns if all of them did; otherwise it stops the whole run with
  /// exit status `status`.
  void fail(int status, const std::function<void()>& report);

 private:
  friend class Parcels;

  template <class T>
  static constexpr detail::Scalar scalar_of() {
    if (std::is_floating_point_v<T>) return detail::Scalar::float64;
    if (std::is_unsigned_v<T>) return detail::Scalar::uint64;
    return sizeof(T) == 4 ? detail::Scalar::int32 : detail::Scalar::int64;
  }

  void allreduce_native(std::span<std::byte> values, detail::Scalar scalar, Reduction reduction);
  void broadcast_in_chain(std::span<std::byte> bytes, std::size_t root);
  void transfer(const std::vector<detail::Message<const std::byte>>& sends,
                const std::vector<detail::Message<std::byte>>& receives);
  [[nodiscard]] std::unique_ptr<detail::Transfer> start_transfer(
      const std::vector<detail::Message<const std::byte>>& sends,
      const std::vector<detail::Message<std::byte>>& receives, int channel);

  std::unique_ptr<detail::Transport> transport_;
  std::size_t piece_bytes_ = std::size_t{1} << 30;
};
}  // namespace whorl
