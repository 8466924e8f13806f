#include "whorl/core/scratch_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "whorl/core/error.hpp"

namespace whorl {
namespace {
void require_scratch(bool succeeded) {
  if (succeeded) return;
  throw FileError(fmt::format(
      "data that doesn't fit the memory budget, or passes a pipe or a URL, can't be kept "
      "in {}: {}; set TMPDIR to a folder with room",
      scratch_folder(), system_error_text()));
}
}  // namespace

// Many systems keep /tmp in memory.
std::string scratch_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/var/tmp";
}

Descriptor make_scratch_file(std::size_t bytes) {
  std::string name = scratch_folder() + "/whorl-XXXXXX";
  Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  require_scratch(file.is_open());
  unlink(name.c_str());
  if (bytes > 0) lengthen(file, bytes);
  return file;
}

std::string path_of_descriptor(int number) { return fmt::format("/proc/self/fd/{}", number); }

std::string make_scratch_folder() {
  std::string name = scratch_folder() + "/whorl-XXXXXX";
  require_scratch(mkdtemp(name.data()) != nullptr);
  return name;
}

void read_scratch(const Descriptor& scratch, std::size_t offset, std::span<std::byte> bytes) {
  require_scratch(pread(scratch.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)) ==
                  std::ssize(bytes));
}

void lengthen(const Descriptor& scratch, std::size_t bytes) {
  errno = posix_fallocate(scratch.get(), 0, static_cast<off_t>(bytes));
  require_scratch(errno == 0);
}

void write_scratch(const Descriptor& scratch, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(scratch.get(), bytes.data(), bytes.size());
    require_scratch(written > 0 || errno == EINTR);
    if (written > 0) bytes = bytes.subspan(static_cast<std::size_t>(written));
  }
}
}  // namespace whorl
