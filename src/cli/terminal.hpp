#pragma once
#include <chrono>
#include <string>
#include <string_view>

#include "whorl/core/observer.hpp"

namespace whorl::cli {
/// Progress and messages on standard error: a bar for a person, an occasional line for a log.
class Terminal final : public Observer {
 public:
  explicit Terminal(bool quiet);
  ~Terminal() override { clear_bar(); }

  void progress(std::string_view phase, std::uint64_t done, std::uint64_t total) override;
  /// Notes and warnings are shown even when quiet: they may change what the result means.
  void note(std::string_view message) override;
  void warning(std::string_view message) override;
  void status(std::string_view message);
  void clear_bar();

 private:
  using Clock = std::chrono::steady_clock;
  void print_line(std::string_view kind, std::string_view message);

  bool quiet_;
  bool interactive_;
  bool bar_shown_ = false;
  Clock::time_point last_shown_ = Clock::now();
};
}  // namespace whorl::cli
