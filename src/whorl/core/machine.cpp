#include "whorl/core/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

#include "whorl/core/range.hpp"

namespace whorl::machine {
namespace {
/// This process's control group (version 2) and those above it. The limits of all of them apply.
std::vector<std::filesystem::path> control_groups() {
  const std::filesystem::path root = "/sys/fs/cgroup";
  std::vector<std::filesystem::path> groups{root};
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    if (!line.starts_with("0::/")) continue;
    for (const auto& part : std::filesystem::path(line.substr(4))) {
      groups.push_back(groups.back() / part);
    }
  }
  return groups;
}
}  // namespace

std::vector<int> allowed_cores() {
  constexpr int most_cores = 8192;
  std::vector<cpu_set_t> mask(most_cores / CPU_SETSIZE);
  const std::size_t mask_bytes = mask.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(0, mask_bytes, mask.data()) != 0) return {0};
  std::vector<int> cores;
  for (int core = 0; core < most_cores; ++core) {
    if (CPU_ISSET_S(core, mask_bytes, mask.data())) cores.push_back(core);
  }
  return cores;
}

std::size_t core_limit() {
  auto cores = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN));
  for (const auto& group : control_groups()) {
    std::size_t quota = 0;
    std::size_t period = 0;
    if (std::ifstream(group / "cpu.max") >> quota >> period) {
      cores = std::min(cores, divide_up(quota, period));
    }
  }
  return cores;
}

std::size_t memory_limit_bytes() {
  auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const auto& group : control_groups()) {
    std::size_t limit = 0;
    if (std::ifstream(group / "memory.max") >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

// getrusage() would also count what the parent held when it started this process.
std::size_t peak_memory_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    std::size_t kibibytes = 0;
    if (word == "VmHWM:" && status >> kibibytes) return kibibytes * 1024;
  }
  return 0;
}
}  // namespace whorl::machine
