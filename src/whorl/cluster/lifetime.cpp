// How a Cluster starts, and how it ends, well or badly.
#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <new>
#include <optional>
#include <thread>

#include "whorl/cluster/cluster.hpp"
#include "whorl/core/error.hpp"

namespace whorl {
namespace {
// SLURM_NTASKS is left out: a plain command in a batch script has it too.
std::optional<std::size_t> launched_ranks() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* ranks = std::getenv(variable)) return std::strtoull(ranks, nullptr, 10);
  }
  return std::nullopt;
}

enum class Fault : std::uint8_t { run, input, usage };

[[noreturn]] void raise(Fault fault, const std::string& message) {
  if (fault == Fault::input) throw InputError(message);
  if (fault == Fault::usage) throw UsageError(message);
  throw Error(message);
}
}  // namespace

bool Cluster::has_launcher() {
  return launched_ranks().has_value() || std::getenv("PMIX_RANK") != nullptr ||
         std::getenv("PMI_PORT") != nullptr;
}

std::string Cluster::mpi_library() { return detail::mpi_library(); }

Cluster Cluster::join() {
  Cluster cluster;
  const auto expected = launched_ranks();
  if (!has_launcher() || expected == 1) return cluster;
  cluster.transport_ = detail::connect_mpi();
  if (expected && *expected != cluster.size()) {
    const std::size_t found = cluster.size();
    cluster.finish();
    throw Error(fmt::format(
        "the launcher started {} processes but MPI sees {}: use the mpirun that belongs to {}",
        *expected, found, mpi_library()));
  }
  return cluster;
}

void Cluster::together(const std::function<void()>& work) {
  if (size() == 1) {
    work();
    return;
  }
  std::optional<Fault> fault;
  std::string message;
  const auto record = [&](Fault kind, const char* text) {
    fault = kind;
    message = text;
  };
  try {
    work();
  } catch (const InputError& error) {
    record(Fault::input, error.what());
  } catch (const UsageError& error) {
    record(Fault::usage, error.what());
  } catch (const std::bad_alloc&) {
    record(Fault::run, "out of memory");
  } catch (const std::exception& error) {
    record(Fault::run, error.what());
  }
  const std::size_t first_failed = allreduce(fault ? rank() : size(), Min{});
  if (first_failed == size()) return;
  Fault kind = fault.value_or(Fault::run);
  broadcast(kind, first_failed);
  broadcast(message, first_failed);
  raise(kind, message);
}

void Cluster::finish() {
  if (transport_) transport_->finalize();
  transport_.reset();
}

void Cluster::fail(int status, const std::function<void()>& report) {
  const auto failed = transport_ ? transport_->announce_failure() : std::vector<std::size_t>{0};
  const bool speaks = failed.front() == rank();
  if (failed.size() == size()) {
    if (speaks) report();
    finish();
    return;
  }
  // The rank that speaks aborts the run long before this wait is over.
  if (!speaks) std::this_thread::sleep_for(std::chrono::seconds(10));
  report();
  transport_->abort(status);
}
}  // namespace whorl
