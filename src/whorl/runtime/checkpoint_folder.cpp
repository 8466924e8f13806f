#include "whorl/runtime/checkpoint_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <charconv>
#include <chrono>
#include <thread>

namespace whorl::detail {
namespace {
namespace fs = std::filesystem;
constexpr std::string_view prefix = "checkpoint-";

std::string file_name(std::uint64_t number) { return fmt::format("{}{:06}.whorl", prefix, number); }

// A run that has just been killed may take a moment to let go. Some file systems have no locks.
bool is_in_use(const Descriptor& folder) {
  for (int attempt = 0; attempt < 50; ++attempt) {
    if (flock(folder.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return true;
}
}  // namespace

CheckpointFolder::CheckpointFolder(fs::path path) : path_(std::move(path)) {
  std::error_code reported_below;
  fs::create_directories(path_, reported_below);
  lock_ = Descriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock_.is_open() || access(path_.c_str(), W_OK) != 0) {
    throw FileError(fmt::format("cannot keep checkpoints in {}: {}", path_.string(),
                                reported_below ? reported_below.message() : system_error_text()));
  }
  if (is_in_use(lock_)) {
    throw Error(fmt::format("another run is keeping its checkpoints in {}", path_.string()));
  }
  if (const auto found = files(); !found.empty()) next_ = found.rbegin()->first + 1;
}

std::optional<Container> CheckpointFolder::open_newest(Observer& observer) {
  const auto found = files();
  for (auto file = found.rbegin(); file != found.rend(); ++file) {
    try {
      Container container = Container::open(file->second);
      last_good_ = file->first;
      return container;
    } catch (const NewerFormatError& error) {
      throw InputError(fmt::format("{}: {}", file->second.string(), error.what()));
    } catch (const InputError& error) {
      observer.warning(fmt::format(
          "{}: {}; {}", file->second.string(), error.what(),
          std::next(file) == found.rend() ? "starting afresh" : "trying the one before"));
    }
  }
  return std::nullopt;
}

std::string CheckpointFolder::next_path() const { return path_ / file_name(next_); }

void CheckpointFolder::advance() {
  for (const auto& [number, file] : files()) {
    std::error_code harmless;
    if (number != next_ && number != last_good_) fs::remove(file, harmless);
  }
  last_good_ = next_++;
}

std::map<std::uint64_t, fs::path> CheckpointFolder::files() const {
  std::map<std::uint64_t, fs::path> found;
  for (const auto& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.path().filename();
    std::uint64_t number = 0;
    std::from_chars(name.data() + std::min(prefix.size(), name.size()), name.data() + name.size(),
                    number);
    if (name == file_name(number)) found[number] = entry.path();
  }
  return found;
}
}  // namespace whorl::detail
