#pragma once
#include <chrono>
#include <string>

#include "whorl/core/observer.hpp"

namespace whorl::report {
/// "iterating [###---] 12/300 iterations, 3.1/s, at most 1 min 33 s left". It has no bar unless
/// that fits into `width`. `rate` is in units a second, or 0 if unknown.
[[nodiscard]] std::string progress_line(const Progress& progress, double rate, std::size_t width);

/// Progress and messages on standard error: a bar for a person, an occasional line for a log.
class Terminal : public Observer {
 public:
  explicit Terminal(bool quiet);
  ~Terminal() override { clear_bar(); }

  void progress(const Progress& progress) override;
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
  std::string phase_;
  Clock::time_point phase_start_;
  double done_at_start_ = 0;
};
}  // namespace whorl::report
