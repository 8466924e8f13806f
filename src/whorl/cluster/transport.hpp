#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "whorl/cluster/reduction.hpp"

namespace whorl::detail {
enum class Scalar : std::uint8_t { int32, int64, uint64, float64 };

/// Bytes that go to, or come from, one other rank.
template <class Byte>
struct Message {
  std::size_t peer = 0;
  std::span<Byte> bytes;
};

/// Messages that are under way. They must be done before it, or their bytes, end.
class Transfer {
 public:
  Transfer() = default;
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  virtual ~Transfer() = default;

  /// Also moves them on.
  [[nodiscard]] virtual bool is_done() = 0;
  virtual void wait() = 0;
};

/// What Cluster needs of MPI. No call is given more than Cluster's piece size.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  [[nodiscard]] virtual std::size_t rank() const = 0;
  [[nodiscard]] virtual std::size_t size() const = 0;
  /// The lowest rank on this rank's host.
  [[nodiscard]] virtual std::size_t host() const = 0;

  virtual void barrier() = 0;
  virtual void broadcast(std::span<std::byte> bytes, std::size_t root) = 0;
  virtual void allreduce(std::span<std::byte> values, Scalar scalar, Reduction reduction) = 0;
  virtual void allgather(std::span<const std::byte> mine, std::span<std::byte> all) = 0;
  virtual void all_to_all(std::span<const std::uint64_t> sent,
                          std::span<std::uint64_t> received) = 0;
  /// Starts all the messages at once. Those of one peer and channel keep their order.
  [[nodiscard]] virtual std::unique_ptr<Transfer> start(
      std::span<const Message<const std::byte>> sends, std::span<const Message<std::byte>> receives,
      int channel) = 0;

  /// Tells the other ranks that this one has failed, and listens for a while to hear the same from
  /// them. Returns the ranks that are known to have failed, ascending.
  virtual std::vector<std::size_t> announce_failure() = 0;
  virtual void finalize() = 0;
  [[noreturn]] virtual void abort(int status) = 0;
};

/// Starts MPI, or joins it if the caller has. Throws Error in a build without MPI.
[[nodiscard]] std::unique_ptr<Transport> connect_mpi();
[[nodiscard]] std::string mpi_library();
}  // namespace whorl::detail
