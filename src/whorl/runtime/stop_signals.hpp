#pragma once

namespace whorl::detail {
/// While any of these lives, SIGINT, SIGTERM and SIGUSR1 are only noted. A signal that nobody has
/// taken when the last one dies is raised again.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  /// The number of the signal that came, or 0.
  [[nodiscard]] static int caught();
  static void take();
};
}  // namespace whorl::detail
