#include "whorl/runtime/stop_signals.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace whorl::detail {
namespace {
constexpr std::array numbers{SIGINT, SIGTERM, SIGUSR1};
std::atomic<int> caught_number = 0;
std::mutex mutex;
int listeners = 0;
bool is_taken = false;
std::array<struct sigaction, numbers.size()> earlier_actions{};
}  // namespace

StopSignals::StopSignals() {
  const std::scoped_lock lock(mutex);
  if (listeners++ > 0) return;
  struct sigaction note{};
  note.sa_handler = [](int number) { caught_number = number; };
  note.sa_flags = SA_RESTART;
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    sigaction(numbers[index], &note, &earlier_actions[index]);
  }
}

StopSignals::~StopSignals() {
  const std::scoped_lock lock(mutex);
  if (--listeners > 0) return;
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    sigaction(numbers[index], &earlier_actions[index], nullptr);
  }
  const int number = caught_number.exchange(0);
  if (number != 0 && !is_taken) std::raise(number);
  is_taken = false;
}

int StopSignals::caught() { return caught_number; }

void StopSignals::take() {
  const std::scoped_lock lock(mutex);
  is_taken = true;
}
}  // namespace whorl::detail
