#include "whorl/runtime/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "whorl/core/hash.hpp"
#include "whorl/core/scratch_file.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::detail {
namespace {
struct Head {
  std::uint64_t bytes = 0;
  std::uint64_t input_sum = 0;
  std::uint64_t checksum = 0;
};

Head head_of(std::uint64_t number, std::uint64_t input_sum, std::span<const std::byte> result) {
  Hasher hasher;
  hasher.add(to_bytes(std::array{number, input_sum}));
  hasher.add(result);
  return {result.size(), input_sum, hasher.value()};
}

/// Repeats pread or pwrite until all the `bytes` are through.
template <class Byte, class Call>
bool transfer(const Call& call, const Descriptor& file, std::span<Byte> bytes, std::size_t offset) {
  while (!bytes.empty()) {
    const ssize_t count = call(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count <= 0) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::size_t>(count);
  }
  return true;
}
}  // namespace

void Journal::open(const std::string& folder, const std::string& name) {
  path_ = fmt::format("{}{}{}.results", folder, folder.ends_with('/') ? "" : "/", name);
  file_ = is_url(path_)
              ? make_scratch_file()
              : Descriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE));
  if (is_url(path_)) fetch_segments();
  struct stat status{};
  require(file_.is_open() && fstat(file_.get(), &status) == 0);
  stored_bytes_ = static_cast<std::uint64_t>(status.st_size);
}

std::optional<Journal::Entry> Journal::read() {
  Head head;
  const std::uint64_t start = end_ + sizeof head;
  if (!transfer(pread, file_, std::as_writable_bytes(std::span(&head, 1)), end_) ||
      head.bytes > stored_bytes_ - start)
    return std::nullopt;
  Entry entry{head.input_sum, Bytes(head.bytes)};
  if (!transfer(pread, file_, std::span(entry.result), start) ||
      head_of(entries_, entry.input_sum, entry.result).checksum != head.checksum)
    return std::nullopt;
  ++entries_;
  uploaded_bytes_ = end_ = start + head.bytes;
  return entry;
}

void Journal::add(std::uint64_t input_sum, std::span<const std::byte> result) {
  if (std::exchange(stored_bytes_, 0) > end_) cut_at_end();
  const Head head = head_of(entries_++, input_sum, result);
  require(transfer(pwrite, file_, std::as_bytes(std::span(&head, 1)), end_) &&
          transfer(pwrite, file_, result, end_ + sizeof head));
  end_ += sizeof head + result.size();
}

void Journal::save(StateWriter& /*writer*/) const {
  if (!is_url(path_)) return require(!file_.is_open() || fdatasync(file_.get()) == 0);
  if (uploaded_bytes_ < end_)
    object_stores().upload(file_, segment_at(uploaded_bytes_), uploaded_bytes_);
  uploaded_bytes_ = end_;
}

std::string Journal::segment_at(std::uint64_t offset) const {
  return fmt::format("{}-{:016}", path_, offset);
}

// A later segment lies over the end of one that was cut short.
void Journal::fetch_segments() {
  const std::string folder = path_.substr(0, path_.rfind('/') + 1);
  for (const std::string& name : object_stores().list(folder)) {
    const std::uint64_t offset = std::strtoull(&name[name.rfind('-') + 1], nullptr, 10);
    if (folder + name != segment_at(offset)) continue;
    segments_.insert(offset);
    require(lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET) >= 0);
    object_stores().download(folder + name, file_);
  }
}

void Journal::cut_at_end() {
  require(ftruncate(file_.get(), static_cast<off_t>(end_)) == 0);
  for (const std::uint64_t offset : segments_) {
    if (offset >= end_) object_stores().remove(segment_at(offset));
  }
}

void Journal::require(bool succeeded) const {
  if (!succeeded) throw FileError(fmt::format("cannot write {}: {}", path_, system_error_text()));
}
}  // namespace whorl::detail
