#include "whorl/storage/objects.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <list>
#include <mutex>

#include "whorl/core/error.hpp"
#include "whorl/core/scratch_file.hpp"
#include "whorl/core/words.hpp"

namespace whorl {
namespace {
constexpr std::string_view scheme_end = "://";
/// Each takes a descriptor, of which a process may have only 1,024.
constexpr std::size_t most_copies = 256;

struct Copy {
  std::string url;
  std::mutex fetching;
  Descriptor file;
};

std::atomic<ObjectStores*> given_stores = nullptr;
std::mutex copies_mutex;
std::list<std::shared_ptr<Copy>> copies;  // The latest to be used is first.

std::shared_ptr<Copy> copy_of(const std::string& url) {
  const std::scoped_lock lock(copies_mutex);
  const auto found = std::ranges::find(copies, url, &Copy::url);
  if (found == copies.end()) {
    copies.emplace_front(std::make_shared<Copy>())->url = url;
  } else {
    copies.splice(copies.begin(), copies, found);
  }
  if (copies.size() > most_copies) copies.pop_back();
  return copies.front();
}

Descriptor open_object(const std::string& url) {
  const auto copy = copy_of(url);
  const std::scoped_lock lock(copy->fetching);
  if (!copy->file.is_open()) {
    const ObjectStores::Kind kind = object_stores().kind_of(url);
    if (kind == ObjectStores::Kind::nothing)
      throw InputError("cannot open it: there is no such object");
    if (kind == ObjectStores::Kind::folder) throw InputError("it is a folder, not a file");
    Descriptor scratch = make_scratch_file();
    object_stores().download(url, scratch);
    copy->file = std::move(scratch);
  }
  // Unlike dup(), this gives the reader a place of its own.
  return open_to_read("/proc/self/fd/" + std::to_string(copy->file.get()));
}

/// `rest` follows the scheme. A key may hold slashes, and so look like a port and a path.
void cut_credentials(std::string& rest) {
  const std::size_t colon = rest.find(':');
  const std::size_t sign = rest.rfind('@');
  const std::size_t after_digits = rest.find_first_not_of("0123456789", colon + 1);
  if (sign != std::string::npos && colon < std::min(sign, rest.find('/')) &&
      (rest[after_digits] != '/' || after_digits < colon + 3))
    rest.replace(0, sign, "…");
  if (const std::size_t query = rest.find('?'); rest.find('=', query) != std::string::npos)
    rest.replace(query + 1, std::string::npos, "…");
}
}  // namespace

ObjectStores& object_stores() {
  if (given_stores == nullptr) throw UsageError("URLs need a call of whorl::io::enable_urls()");
  return *given_stores;
}

void use_object_stores(ObjectStores& stores) { given_stores = &stores; }

bool is_url(std::string_view path) {
  constexpr std::array schemes{"s3", "gs", "gcs", "abfs", "abfss", "hdfs"};
  const std::size_t end = path.find(scheme_end);
  return end != std::string_view::npos &&
         std::ranges::count(schemes, ascii_lower(path.substr(0, end))) > 0;
}

std::string without_credentials(std::string text) {
  for (std::size_t at = 0; (at = text.find(scheme_end, at)) != std::string::npos;) {
    at += scheme_end.size();
    std::string rest = text.substr(at, text.find_first_of(" \n", at) - at);
    const std::size_t length = rest.size();
    cut_credentials(rest);
    text.replace(at, length, rest);
    at += rest.size();
  }
  return text;
}

bool is_a_file(const std::string& path) {
  std::error_code absent;
  return is_url(path) ? object_stores().kind_of(path) == ObjectStores::Kind::object
                      : std::filesystem::is_regular_file(path, absent);
}

bool is_a_folder(const std::string& path) {
  std::error_code absent;
  return is_url(path) ? object_stores().kind_of(path) == ObjectStores::Kind::folder
                      : std::filesystem::is_directory(path, absent);
}

bool are_one_file(const std::string& one, const std::string& other) {
  std::error_code absent;
  return is_url(one) ? one == other : std::filesystem::equivalent(one, other, absent);
}

Descriptor open_to_read(const std::string& path) {
  if (is_url(path)) return open_object(path);
  Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) throw InputError("cannot open it: " + system_error_text());
  return file;
}

void drop_copy(const std::string& url) {
  const std::scoped_lock lock(copies_mutex);
  copies.remove_if([&](const auto& copy) { return copy->url == url; });
}

void drop_copies() {
  const std::scoped_lock lock(copies_mutex);
  copies.clear();
}
}  // namespace whorl
