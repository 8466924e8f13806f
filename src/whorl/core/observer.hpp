#pragma once
#include <cstdint>
#include <string_view>

namespace whorl {
struct Progress {
  std::string_view phase;
  std::string_view unit;  ///< What is counted, in the plural.
  double done = 0;
  double total = 0;  ///< 0 if it is unknown.
  bool may_end_sooner = false;

  /// When `part` of the next unit's `parts` are done too.
  [[nodiscard]] Progress plus(std::size_t part, std::size_t parts) const {
    return {phase, unit, done + static_cast<double>(part) / static_cast<double>(parts), total,
            may_end_sooner};
  }
};

/// Hears how a run is going, on the thread that started it. The engine itself prints nothing.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  /// May be called very often.
  virtual void progress(const Progress& /*progress*/) {}
  /// A choice that was made for the user, such as how a file's first lines were read.
  virtual void note(std::string_view /*message*/) {}
  /// The result may not be what the user meant to get.
  virtual void warning(std::string_view /*message*/) {}
};
}  // namespace whorl
