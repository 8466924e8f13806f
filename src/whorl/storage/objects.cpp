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
      throw InputError("cannot open it: there is no such object, or no such bucket");
    if (kind == ObjectStores::Kind::folder) throw InputError("it is a folder, not a file");
    Descriptor scratch = make_scratch_file();
    object_stores().download(url, scratch);
    copy->file = std::move(scratch);
  }
  // Unlike dup(), this gives the reader a place of its own.
  return open_to_read(path_of_descriptor(copy->file.get()));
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

std::string canonical_url(const std::string& url) {
  const std::size_t start = url.find(scheme_end) + scheme_end.size();
  const std::size_t end = std::max(start, url.find_last_not_of('/') + 1);
  return ascii_lower(url.substr(0, start)) + url.substr(start, end - start);
}

std::string shown_url(std::string url) {
  const std::size_t start = url.find(scheme_end) + scheme_end.size();
  if (ascii_lower(url).starts_with("redis") || ascii_lower(url).starts_with("valkey")) {
    if (const std::size_t end = url.rfind('@'); end != std::string::npos)
      url.replace(start, end - start, "…");
    return url.substr(0, url.find('?'));
  }
  const std::string host = url.substr(start, url.find('/', start) - start);
  // Before the sign, Azure has its container and Hadoop a user. A secret may hold slashes.
  const bool names_a_bucket =
      !ascii_lower(url).starts_with("abfs") && !ascii_lower(url).starts_with("hdfs");
  const bool has_user = host.find('@') != std::string::npos;
  const std::size_t colon = host.find(':');
  const bool has_port =
      !names_a_bucket && host.find_first_not_of("0123456789", colon + 1) == std::string::npos;
  if ((colon != std::string::npos && !has_port) || (names_a_bucket && has_user))
    url.replace(start, url.rfind('@') - start, "…");
  // A pattern may have a ? too, and then a folder such as year=2020.
  for (std::size_t mark = 0; (mark = url.find('?', mark + 1)) != std::string::npos;) {
    if (url.find('=', mark) < url.find('/', mark)) return url.substr(0, mark) + "?…";
  }
  return url;
}

std::string without_credentials(std::string text) {
  for (std::size_t at = 0; (at = text.find(scheme_end, at + 1)) != std::string::npos;) {
    const std::size_t start = text.find_last_of(" \n'\"=", at) + 1;
    const std::size_t length = text.find_first_of(" \n", at) - start;
    text.replace(start, length, shown_url(text.substr(start, length)));
  }
  return text;
}

bool is_present(const std::string& path) {
  std::error_code absent;
  return is_url(path) ? object_stores().kind_of(path) != ObjectStores::Kind::nothing
                      : std::filesystem::exists(path, absent);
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
  return is_url(one) && is_url(other) ? canonical_url(one) == canonical_url(other)
                                      : std::filesystem::equivalent(one, other, absent);
}

Descriptor open_to_read(const std::string& path) {
  if (is_url(path)) return open_object(canonical_url(path));
  Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) throw InputError("cannot open it: " + system_error_text());
  return file;
}

void drop_copy(const std::string& url) {
  const std::scoped_lock lock(copies_mutex);
  copies.remove_if([&](const auto& copy) { return are_one_file(copy->url, url); });
}

void drop_copies() {
  const std::scoped_lock lock(copies_mutex);
  copies.clear();
}
}  // namespace whorl
