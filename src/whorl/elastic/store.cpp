#include "whorl/elastic/store.hpp"

#include <filesystem>
#include <fstream>

#include "whorl/core/hash.hpp"
#include "whorl/core/scratch_file.hpp"
#include "whorl/core/text_bytes.hpp"
#include "whorl/core/words.hpp"
#include "whorl/elastic/queue.hpp"
#include "whorl/storage/objects.hpp"
#include "whorl/storage/output_file.hpp"

namespace whorl::elastic {
namespace {
namespace fs = std::filesystem;
constexpr char in_the_queue = 'q';
constexpr char in_the_store = 's';

void make_directory(const std::string& path) {
  std::error_code fault;
  if (!is_url(path)) fs::create_directory(path, fault);
  if (fault) throw FileError(fmt::format("cannot make the folder {}: {}", path, fault.message()));
}

std::string within(const std::string& root, const std::string& name) {
  return fmt::format("{}{}whorl-job-{}", root, root.ends_with('/') ? "" : "/", name);
}
}  // namespace

Blob Blob::of(std::span<const std::byte> contents, const Memory& memory) {
  constexpr std::size_t piece_bytes = std::size_t{2} << 20;
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  for (std::size_t at = 0; at < contents.size(); at += piece_bytes, memory.relax())
    XXH3_128bits_update(&state, &contents[at], std::min(piece_bytes, contents.size() - at));
  const XXH128_hash_t sum = XXH3_128bits_digest(&state);
  return {{sum.high64, sum.low64}, contents.size()};
}

bool Blob::is(std::span<const std::byte> contents, const Memory& memory) const {
  return contents.size() == bytes && of(contents, memory).checksum == checksum;
}

std::string Blob::name() const {
  return fmt::format("{:016x}{:016x}-{:x}", checksum[0], checksum[1], attempt);
}

void Store::check(const std::string& root) {
  make_directory(root);
  Cluster alone;
  const OutputFile trial(alone, within(root, new_name()));
}

Store::Store(const std::string& root, const std::string& job) : folder_(within(root, job)) {
  if (!is_a_name(job)) throw Error(shown(job) + " is not the name of a job");
}

void Store::add_job() const {
  make_directory(folder_);
  if (!has_job()) put({}, {});
}

bool Store::has(const Blob& blob) const { return is_a_file(path_of(blob)); }

void Store::put(const Blob& blob, std::span<const std::byte> contents) const {
  Cluster alone;
  OutputFile file(alone, path_of(blob));
  file.write(as_text(contents));
  OutputFile::commit(alone, {&file});
}

// A result counts only once it is committed, and is made again if it is damaged.
void Store::put_unflushed(const Blob& blob, std::span<const std::byte> contents) const {
  if (is_url(folder_)) {
    const Descriptor scratch = make_scratch_file();
    write_scratch(scratch, contents);
    return object_stores().upload(scratch, path_of(blob), 0);
  }
  std::ofstream file(path_of(blob), std::ios::binary);
  file << as_text(contents);
  file.close();
  if (file) return;
  const std::string cause = system_error_text();
  remove(blob);
  throw FileError(fmt::format("cannot write {}: {}", path_of(blob), cause));
}

Descriptor Store::open(const Blob& blob) const try {
  Descriptor file = open_to_read(path_of(blob));
  drop_copy(path_of(blob));
  return file;
} catch (const Error& error) {
  drop_copy(path_of(blob));
  if (!has(blob)) return Descriptor();
  throw FileError(fmt::format("{}: {}", path_of(blob), error.what()));
}

void Store::remove(const Blob& blob) const {
  std::error_code absent;
  if (!is_url(folder_)) return void(fs::remove(path_of(blob), absent));
  if (has(blob)) object_stores().remove(path_of(blob));
}

// A worker may be removing or adding a result meanwhile; what it adds, it removes again itself.
void Store::remove_all() const {
  for (int tries = 1;; ++tries) {
    try {
      if (!is_url(folder_)) return void(fs::remove_all(folder_));
      for (const std::string& name : object_stores().list(folder_))
        object_stores().remove(folder_ + "/" + name);
      return;
    } catch (const std::runtime_error& error) {
      if (tries == 5) throw FileError(fmt::format("cannot delete {}: {}", folder_, error.what()));
    }
  }
}

std::string Store::ticket_for(std::span<const std::byte> result, std::size_t most) const {
  if (result.size() <= most) return std::string(1, in_the_queue).append(as_text(result));
  Blob blob = Blob::of(result);
  blob.attempt = std::stoull(new_name(), nullptr, 16);
  put_unflushed(blob, result);
  return std::string(1, in_the_store).append(as_text(to_bytes(blob)));
}

std::optional<Blob> Store::blob_in(const std::string& ticket) {
  if (ticket.at(0) == in_the_queue) return std::nullopt;
  return from_bytes<Blob>(bytes_of_text(ticket).subspan(1));
}

std::optional<Bytes> Store::redeem(const std::string& ticket) const {
  const std::optional<Blob> blob = blob_in(ticket);
  if (!blob) return Bytes(bytes_of_text(ticket).begin() + 1, bytes_of_text(ticket).end());
  const Descriptor file = open(*blob);
  if (!file.is_open() || std::cmp_not_equal(lseek(file.get(), 0, SEEK_END), blob->bytes))
    return std::nullopt;
  Bytes result(blob->bytes);
  std::ifstream(path_of_descriptor(file.get()), std::ios::binary)
      .read(reinterpret_cast<char*>(result.data()), std::ssize(result));
  if (!blob->is(result)) return std::nullopt;
  return result;
}
}  // namespace whorl::elastic
