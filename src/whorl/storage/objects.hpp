#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "whorl/core/descriptor.hpp"

/// Files that a URL names. Readers get a local copy, so they needn't know.
namespace whorl {
/// Any thread may call it. Failures are FileErrors that name the URL.
class ObjectStores {
 public:
  enum class Kind : std::uint8_t { nothing, object, folder };

  virtual ~ObjectStores() = default;
  [[nodiscard]] virtual Kind kind_of(const std::string& url) = 0;
  /// The objects at any depth below a folder, as names relative to it, sorted.
  [[nodiscard]] virtual std::vector<std::string> list(const std::string& url) = 0;
  virtual void download(const std::string& url, const Descriptor& scratch) = 0;
  /// The file's bytes from `offset` on become the object, all at once.
  virtual void upload(const Descriptor& file, const std::string& url, std::size_t offset) = 0;
  /// Throws if upload() would be refused, and leaves nothing behind.
  virtual void try_writing(const std::string& url) = 0;
  virtual void remove(const std::string& url) = 0;
};

/// Those that io::enable_urls() has given. Throws UsageError if there are none.
[[nodiscard]] ObjectStores& object_stores();
void use_object_stores(ObjectStores& stores);

/// Whether it starts with s3://, gs://, abfs://, hdfs:// or another spelling of those.
[[nodiscard]] bool is_url(std::string_view path);
/// One spelling for each object: the scheme in lower case, and no slash at the end.
[[nodiscard]] std::string canonical_url(const std::string& url);
/// Without any password or token that it has.
[[nodiscard]] std::string shown_url(std::string url);
/// The same for each URL in a text.
[[nodiscard]] std::string without_credentials(std::string text);

/// For a path or a URL.
[[nodiscard]] bool is_present(const std::string& path);
[[nodiscard]] bool is_a_file(const std::string& path);
[[nodiscard]] bool is_a_folder(const std::string& path);
[[nodiscard]] bool are_one_file(const std::string& one, const std::string& other);
/// "-" is standard input. Its InputErrors leave the name to the caller.
[[nodiscard]] Descriptor open_to_read(const std::string& path);

/// The copies of the latest objects are kept for the next open_to_read(), until one of these.
void drop_copy(const std::string& url);
void drop_copies();
}  // namespace whorl
