#include "whorl/elastic/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <map>
#include <thread>

#include "whorl/core/scratch_file.hpp"
#include "whorl/elastic/queue.hpp"

namespace whorl::elastic {
namespace {
namespace fs = std::filesystem;
/// The folder may hold a user's own files too.
constexpr std::string_view prefix = "whorl-blob-";

std::string name_of(const Blob& blob) { return std::string(prefix) + blob.name(); }

std::optional<Cache::Copy> open_copy(const fs::path& path, const Blob& blob, const Memory& memory) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open() || std::cmp_not_equal(lseek(file.get(), 0, SEEK_END), blob.bytes))
    return std::nullopt;
  futimens(file.get(), nullptr);
  const bool fits = blob.bytes <= memory.free_bytes() / 2;
  Cache::Copy copy{Buffer<std::byte>::map_file(file.get(), 0, blob.bytes, fits ? Memory() : memory),
                   fits ? memory.reserve(blob.bytes) : nullptr};
  if (!blob.is(copy.bytes, memory)) return std::nullopt;
  return copy;
}
}  // namespace

Cache::Cache(const std::string& folder, std::size_t budget_bytes)
    : folder_(folder.empty() ? fmt::format("{}/whorl-cache-{}", scratch_folder(), getuid())
                             : folder),
      budget_bytes_(budget_bytes) {
  struct stat status{};
  if ((mkdir(folder_.c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
      access((folder_ / ".").c_str(), W_OK) != 0 || lstat(folder_.c_str(), &status) != 0)
    throw FileError(
        fmt::format("cannot keep a cache in {}: {}", folder_.native(), system_error_text()));
  if (folder.empty() && status.st_uid != getuid())
    throw FileError(folder_.native() + " is another user's; name a folder with --cache");
}

std::optional<Cache::Copy> Cache::fetch(const Store& store, const Blob& blob,
                                        const Memory& memory) {
  const fs::path path = folder_ / name_of(blob);
  if (auto copy = open_copy(path, blob, memory)) return copy;
  const Descriptor turn = take_turn(blob);
  if (auto copy = open_copy(path, blob, memory)) return copy;
  const Descriptor source = store.open(blob);
  if (!source.is_open()) return std::nullopt;
  ++fetches_;
  if (blob.attempt != 0) results_.push_back(path);
  const fs::path part = path.native() + "." + new_name();
  std::error_code fault;
  fs::copy_file(path_of_descriptor(source.get()), part, fault);
  auto copy = fault ? std::nullopt : open_copy(part, blob, memory);
  std::error_code trimmed_away;
  if (copy) {
    fs::rename(part, path, trimmed_away);
  } else {
    fs::remove(part, trimmed_away);
  }
  if (fault)
    throw FileError(
        fmt::format("cannot keep a cache in {}: {}", folder_.native(), fault.message()));
  trim();
  return copy;
}

// The one who has it may be paused, so nobody waits for much longer than a fetch should take.
Descriptor Cache::take_turn(const Blob& blob) const {
  using namespace std::chrono_literals;
  constexpr std::size_t bytes_per_second = 20 << 20;
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::seconds(2 + blob.bytes / bytes_per_second);
  const fs::path path = folder_ / fmt::format("whorl-lock-{}", blob.checksum[0] % 8);
  Descriptor lock(open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE));
  while (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
  return lock;
}

void Cache::drop_results() {
  std::error_code absent;
  for (const fs::path& path : std::exchange(results_, {})) fs::remove(path, absent);
}

void Cache::trim() const {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> by_age;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder_, absent)) {
    if (entry.path().filename().native().starts_with(prefix))
      by_age.emplace(entry.last_write_time(absent), entry.path());
  }
  for (std::size_t kept = 0; const auto& [time, path] : by_age) {
    const std::size_t bytes = fs::file_size(path, absent);
    kept += absent ? 0 : bytes;
    if (kept > budget_bytes_) fs::remove(path, absent);
  }
}
}  // namespace whorl::elastic
