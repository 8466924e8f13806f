#include <fmt/format.h>
#include <mpi.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "whorl/cluster/transport.hpp"
#include "whorl/core/error.hpp"

namespace whorl::detail {
namespace {
void check(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(fmt::format("MPI failed: {}", text.data()));
}

int narrow(std::size_t value) { return static_cast<int>(value); }

MPI_Datatype mpi_type(Scalar scalar) {
  const std::array types{MPI_INT32_T, MPI_INT64_T, MPI_UINT64_T, MPI_DOUBLE};
  return types.at(static_cast<std::size_t>(scalar));
}

MPI_Op mpi_operation(Reduction reduction) {
  const std::array operations{MPI_SUM, MPI_MIN, MPI_MAX};
  return operations.at(static_cast<std::size_t>(reduction));
}

// Open MPI spends a fifth of a second probing for network cards, which one host has no use for.
void skip_network_probes_on_one_host() {
  const char* ranks = std::getenv("OMPI_COMM_WORLD_SIZE");
  const char* local_ranks = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (ranks == nullptr || local_ranks == nullptr || std::string_view(ranks) != local_ranks) return;
  setenv("OMPI_MCA_pml", "ob1", /*overwrite=*/0);
}

// A program that uses MPI itself may have ended it.
bool has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

struct MpiTransfer final : Transfer {
  bool is_done() override {
    int done = 0;
    check(MPI_Testall(narrow(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE));
    return done != 0;
  }
  void wait() override {
    check(MPI_Waitall(narrow(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
  }

  std::vector<MPI_Request> requests;
};

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    int started = 0;
    check(MPI_Initialized(&started));
    owns_mpi_ = started == 0;
    if (owns_mpi_) {
      skip_network_probes_on_one_host();
      int provided = 0;
      check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
      if (provided < MPI_THREAD_FUNNELED) throw Error("this MPI library doesn't allow threads");
    }
    check(MPI_Comm_dup(MPI_COMM_WORLD, &world_));
    check(MPI_Comm_set_errhandler(world_, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(world_, &rank_));
    check(MPI_Comm_size(world_, &size_));

    MPI_Comm same_host = MPI_COMM_NULL;
    check(MPI_Comm_split_type(world_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &same_host));
    check(MPI_Allreduce(&rank_, &host_, 1, MPI_INT, MPI_MIN, same_host));
    check(MPI_Comm_free(&same_host));
  }

  [[nodiscard]] std::size_t rank() const override { return static_cast<std::size_t>(rank_); }
  [[nodiscard]] std::size_t size() const override { return static_cast<std::size_t>(size_); }
  [[nodiscard]] std::size_t host() const override { return static_cast<std::size_t>(host_); }

  void barrier() override { check(MPI_Barrier(world_)); }

  void broadcast(std::span<std::byte> bytes, std::size_t root) override {
    check(MPI_Bcast(bytes.data(), narrow(bytes.size()), MPI_BYTE, narrow(root), world_));
  }

  void allreduce(std::span<std::byte> values, Scalar scalar, Reduction reduction) override {
    const std::size_t count = values.size() / (scalar == Scalar::int32 ? 4 : 8);
    check(MPI_Allreduce(MPI_IN_PLACE, values.data(), narrow(count), mpi_type(scalar),
                        mpi_operation(reduction), world_));
  }

  void allgather(std::span<const std::byte> mine, std::span<std::byte> all) override {
    const int count = narrow(mine.size());
    check(MPI_Allgather(mine.data(), count, MPI_BYTE, all.data(), count, MPI_BYTE, world_));
  }

  void all_to_all(std::span<const std::uint64_t> sent, std::span<std::uint64_t> received) override {
    check(MPI_Alltoall(sent.data(), 1, MPI_UINT64_T, received.data(), 1, MPI_UINT64_T, world_));
  }

  std::unique_ptr<Transfer> start(std::span<const Message<const std::byte>> sends,
                                  std::span<const Message<std::byte>> receives,
                                  int channel) override {
    auto transfer = std::make_unique<MpiTransfer>();
    transfer->requests.resize(sends.size() + receives.size());
    MPI_Request* request = transfer->requests.data();
    const int tag = first_data_tag + channel;
    for (const auto& [peer, bytes] : receives) {
      check(MPI_Irecv(bytes.data(), narrow(bytes.size()), MPI_BYTE, narrow(peer), tag, world_,
                      request++));
    }
    for (const auto& [peer, bytes] : sends) {
      check(MPI_Isend(bytes.data(), narrow(bytes.size()), MPI_BYTE, narrow(peer), tag, world_,
                      request++));
    }
    return transfer;
  }

  // Nothing is checked here: if MPI itself has failed, the caller goes on to abort.
  std::vector<std::size_t> announce_failure() override {
    using namespace std::chrono_literals;
    if (has_ended()) std::_Exit(1);
    std::vector<MPI_Request> heard(size(), MPI_REQUEST_NULL);
    std::vector<MPI_Request> told(size(), MPI_REQUEST_NULL);
    for (std::size_t peer = 0; peer < size(); ++peer) {
      MPI_Irecv(nullptr, 0, MPI_BYTE, narrow(peer), failure_tag, world_, &heard[peer]);
      MPI_Isend(nullptr, 0, MPI_BYTE, narrow(peer), failure_tag, world_, &told[peer]);
    }
    std::vector<std::size_t> failed;
    const auto deadline = std::chrono::steady_clock::now() + 2s;
    while (failed.size() < size() && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(1ms);
      failed.clear();
      for (std::size_t peer = 0; peer < size(); ++peer) {
        int arrived = 0;
        MPI_Test(&heard[peer], &arrived, MPI_STATUS_IGNORE);
        if (arrived != 0 || peer == rank()) failed.push_back(peer);
      }
    }
    if (failed.size() == size()) {
      MPI_Waitall(size_, told.data(), MPI_STATUSES_IGNORE);
      MPI_Waitall(size_, heard.data(), MPI_STATUSES_IGNORE);
    }
    return failed;
  }

  void finalize() override {
    if (has_ended()) return;
    MPI_Comm_free(&world_);
    if (owns_mpi_) MPI_Finalize();
  }

  [[noreturn]] void abort(int status) override {
    MPI_Abort(MPI_COMM_WORLD, status);
    std::_Exit(status);
  }

 private:
  static constexpr int failure_tag = 0;
  static constexpr int first_data_tag = 1;

  MPI_Comm world_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int host_ = 0;
  bool owns_mpi_ = false;
};
}  // namespace

std::unique_ptr<Transport> connect_mpi() { return std::make_unique<MpiTransport>(); }

std::string mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string_view description = text.data();
  return std::string(description.substr(0, description.find_first_of(",\n")));
}
}  // namespace whorl::detail
