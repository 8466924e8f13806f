// Object stores, through Arrow's file systems.
#include "whorl/io/urls.hpp"

#include <arrow/buffer.h>
#include <arrow/filesystem/filesystem.h>
#include <arrow/util/future.h>
#include <arrow/util/uri.h>
#include <fmt/format.h>

#include <deque>
#include <map>
#include <mutex>
#include <random>

#include "whorl/core/scratch_file.hpp"
#include "whorl/core/words.hpp"
#include "whorl/io/arrow_libraries.hpp"
#include "whorl/io/arrow_status.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::io {
namespace {
namespace fs = arrow::fs;
constexpr std::int64_t piece_bytes = 8 << 20;
constexpr std::size_t pieces_under_way = 6;

void load_library_for(const std::string& scheme) {
  if (scheme == "hdfs") return;
  const char* const store = scheme == "s3" ? "s3" : scheme.starts_with("abfs") ? "azure" : "gcs";
  const std::string path = arrow_library(store);
  check<Error>(fs::LoadFileSystemFactories(path.c_str()), "cannot load " + path);
}

/// Without a region, Arrow would ask Amazon for the bucket's.
std::string options_for(const std::string& scheme) {
  for (const char* const variable : {"AWS_REGION", "AWS_DEFAULT_REGION"}) {
    if (const char* const region = std::getenv(variable); region != nullptr && scheme == "s3")
      return "?region=" + arrow::util::UriEscape(region);
  }
  return "";
}

struct Place {
  std::shared_ptr<fs::FileSystem> system;
  std::string path;
  /// Otherwise a file shows while it is written.
  bool appears_whole = false;

  [[nodiscard]] std::string temporary() const {
    return fmt::format("{}.whorl-{:08x}.tmp", path, std::random_device{}());
  }
};

class ArrowStores final : public ObjectStores {
 public:
  Kind kind_of(const std::string& url) override {
    const Place place = find(url);
    const auto found = checked<FileError>(place.system->GetFileInfo(place.path), reading(url));
    return found.IsFile() ? Kind::object : found.IsDirectory() ? Kind::folder : Kind::nothing;
  }

  std::vector<std::string> list(const std::string& url) override {
    const Place place = find(url);
    fs::FileSelector selector;
    selector.base_dir = place.path;
    selector.recursive = selector.allow_not_found = true;
    std::vector<std::string> names;
    for (const auto& entry :
         checked<FileError>(place.system->GetFileInfo(selector), reading(url))) {
      if (entry.IsFile()) names.push_back(entry.path().substr(place.path.size() + 1));
    }
    std::ranges::sort(names);
    return names;
  }

  void download(const std::string& url, const Descriptor& scratch) override {
    const Place place = find(url);
    const auto object = checked<FileError>(place.system->OpenInputFile(place.path), reading(url));
    const std::int64_t size = checked<FileError>(object->GetSize(), reading(url));
    std::deque<arrow::Future<std::shared_ptr<arrow::Buffer>>> pieces;
    for (std::int64_t asked = 0, done = 0; done < size; done += piece_bytes, pieces.pop_front()) {
      for (; asked < size && pieces.size() < pieces_under_way; asked += piece_bytes)
        pieces.push_back(object->ReadAsync(asked, std::min(piece_bytes, size - asked)));
      const auto piece = checked<FileError>(pieces.front().result(), reading(url));
      if (piece->size() != std::min(piece_bytes, size - done))
        throw FileError(reading(url) + ": it changed while it was read");
      write_scratch(scratch, std::as_bytes(std::span(piece->data(), piece->size())));
    }
  }

  void upload(const Descriptor& file, const std::string& url, std::size_t offset) override {
    const Place place = find(url);
    const std::string path = place.appears_whole ? place.path : place.temporary();
    const auto stream = checked<FileError>(place.system->OpenOutputStream(path), writing(url));
    try {
      send(file, offset, *stream, url);
    } catch (...) {
      std::ignore = stream->Abort();  // Its destructor would commit the part.
      throw;
    }
    if (place.appears_whole) return;
    const arrow::Status moved = place.system->Move(path, place.path);
    if (!moved.IsNotImplemented()) return check<FileError>(moved, writing(url));
    check<FileError>(place.system->CopyFile(path, place.path), writing(url));
    std::ignore = place.system->DeleteFile(path);
  }

  void try_writing(const std::string& url) override {
    const Place place = find(url);
    const std::string path = place.temporary();
    std::ignore = checked<FileError>(place.system->OpenOutputStream(path), writing(url))->Abort();
    if (!place.appears_whole) std::ignore = place.system->DeleteFile(path);
  }

  void remove(const std::string& url) override {
    const Place place = find(url);
    check<FileError>(place.system->DeleteFile(place.path), "cannot delete " + url);
  }

 private:
  static std::string reading(const std::string& url) { return "cannot read " + url; }
  static std::string writing(const std::string& url) { return "cannot write " + url; }

  static void send(const Descriptor& file, std::size_t offset, arrow::io::OutputStream& stream,
                   const std::string& url) {
    const auto size = static_cast<std::size_t>(lseek(file.get(), 0, SEEK_END));
    std::vector<std::byte> piece;
    for (std::size_t count = 1; offset < size; offset += piece.size(), ++count) {
      piece.resize(std::min<std::size_t>(piece_bytes, size - offset));
      read_scratch(file, offset, piece);
      check<FileError>(stream.Write(piece.data(), std::ssize(piece)), writing(url));
      // Arrow would queue all of a large file in memory.
      if (count % pieces_under_way == 0) check<FileError>(stream.Flush(), writing(url));
    }
    check<FileError>(stream.Close(), writing(url));
  }

  /// A key is taken as it is written, without percent escapes, as the stores' own tools do.
  Place find(const std::string& url) {
    if (shown_url(url) != url)
      throw UsageError(shown_url(url) +
                       ": give credentials and settings in the environment, not in a URL");
    const std::string scheme = ascii_lower(url.substr(0, url.find(':')));
    const std::size_t start = scheme.size() + 3;
    const std::size_t slash = std::min(url.find('/', start), url.size());
    if (slash == start && scheme != "hdfs") throw UsageError(url + " names no bucket");
    Place place = bucket(scheme, url.substr(start, slash - start));
    place.path += url.substr(slash);
    while (place.path.ends_with('/')) place.path.pop_back();
    return place;
  }

  Place bucket(const std::string& scheme, const std::string& name) {
    const std::string url = fmt::format("{}://{}/", scheme, name);
    const std::scoped_lock lock(mutex_);
    if (buckets_.contains(url)) return buckets_.at(url);
    load_library_for(scheme);
    Place place{.appears_whole = scheme == "s3" || scheme.starts_with('g')};
    auto system = fs::FileSystemFromUri(url + options_for(scheme), &place.path);
    // After the statics that the call has made, so that it runs before they end.
    std::atexit(fs::EnsureFinalized);
    place.system = checked<FileError>(std::move(system), "cannot reach " + url);
    if (place.path.ends_with('/')) place.path.pop_back();
    return buckets_[url] = place;
  }

  std::mutex mutex_;
  std::map<std::string, Place> buckets_;
};
}  // namespace

void enable_urls() {
  // Never destroyed, as Arrow's clients can't be after it is finalized.
  static auto* const stores = new ArrowStores;
  use_object_stores(*stores);
}

void forget_objects() { drop_copies(); }
}  // namespace whorl::io
