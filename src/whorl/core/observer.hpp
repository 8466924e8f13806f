#pragma once
#include <cstdint>
#include <string_view>

namespace whorl {
/// Hears how a run is going, on the thread that started it. The engine itself prints nothing.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  /// `done` steps of `phase` are finished, out of at most `total`.
  virtual void progress(std::string_view /*phase*/, std::uint64_t /*done*/,
                        std::uint64_t /*total*/) {}
  /// A choice that was made for the user, such as how a file's first lines were read.
  virtual void note(std::string_view /*message*/) {}
  /// The result may not be what the user meant to get.
  virtual void warning(std::string_view /*message*/) {}
};
}  // namespace whorl
