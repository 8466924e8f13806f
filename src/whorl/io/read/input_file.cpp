#include "whorl/io/read/input_file.hpp"

#include <poll.h>
#include <sys/stat.h>

#include <filesystem>

#include "whorl/core/error.hpp"
#include "whorl/io/file_format.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::io {
InputFile::InputFile(const std::string& path, std::function<bool()> gives_up)
    : file_(open_to_read(path)), gives_up_(std::move(gives_up)) {
  struct stat status{};
  if (fstat(file_.get(), &status) != 0) {
    throw InputError("cannot open it: " + system_error_text());
  }
  if (S_ISDIR(status.st_mode)) throw InputError("it is a folder, not a file");
  seekable_ = S_ISREG(status.st_mode) && lseek(file_.get(), 0, SEEK_CUR) == 0;
  if (seekable_) size_ = static_cast<std::size_t>(status.st_size);
  std::string first_bytes(8, '\0');
  first_bytes.resize(read(0, first_bytes));
  signature_ = first_bytes;
}

bool InputFile::is_pipe(const std::string& path) {
  std::error_code ignored;
  return names_a_descriptor(path) || std::filesystem::is_other(path, ignored);
}

std::size_t InputFile::read(std::size_t offset, std::span<char> bytes) const {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const std::size_t count = read_some(offset + done, bytes.subspan(done));
    if (count == 0) break;
    done += count;
  }
  return done;
}

std::size_t InputFile::read_some(std::size_t offset, std::span<char> bytes) const {
  // A pipe won't give these bytes again.
  if (offset < signature_.size()) return signature_.copy(bytes.data(), bytes.size(), offset);
  while (true) {
    if (!seekable_ && gives_up_) {
      constexpr int patience_ms = 100;
      pollfd pipe{.fd = file_.get(), .events = POLLIN};
      if (gives_up_()) return 0;
      if (poll(&pipe, 1, patience_ms) <= 0) continue;
    }
    const ssize_t count =
        seekable_ ? pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset))
                  : ::read(file_.get(), bytes.data(), bytes.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) throw InputError("cannot read it: " + system_error_text());
  }
}
}  // namespace whorl::io
