#include "whorl/runtime/checkpoint_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <charconv>
#include <chrono>
#include <thread>

#include "whorl/storage/objects.hpp"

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

Descriptor make_and_lock(const fs::path& path) {
  std::error_code reported_below;
  fs::create_directories(path, reported_below);
  Descriptor lock(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock.is_open() || access(path.c_str(), W_OK) != 0) {
    throw FileError(fmt::format("cannot keep checkpoints in {}: {}", path.string(),
                                reported_below ? reported_below.message() : system_error_text()));
  }
  if (is_in_use(lock))
    throw Error(fmt::format("another run is keeping its checkpoints in {}", path.string()));
  return lock;
}

std::vector<std::string> names_in(const fs::path& folder) {
  if (is_url(folder.native())) return object_stores().list(folder);
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  return names;
}

/// One that stays does no harm.
void try_to_remove(const fs::path& file) {
  std::error_code ignored;
  try {
    if (is_url(file.native())) return object_stores().remove(file);
  } catch (const FileError&) {
    return;
  }
  fs::remove(file, ignored);
}
}  // namespace

CheckpointFolder::CheckpointFolder(fs::path path) : path_(std::move(path)) {
  if (is_url(path_.native())) {
    if (is_a_file(path_))
      throw FileError(fmt::format("cannot keep checkpoints in {}: it is a file", path_.string()));
    object_stores().try_writing(next_path());
  } else {
    lock_ = make_and_lock(path_);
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
    if (number != next_ && number != last_good_) try_to_remove(file);
  }
  last_good_ = next_++;
}

std::map<std::uint64_t, fs::path> CheckpointFolder::files() const {
  std::map<std::uint64_t, fs::path> found;
  for (const std::string& name : names_in(path_)) {
    std::uint64_t number = 0;
    std::from_chars(name.data() + std::min(prefix.size(), name.size()), name.data() + name.size(),
                    number);
    if (name == file_name(number)) found[number] = path_ / name;
  }
  return found;
}
}  // namespace whorl::detail
