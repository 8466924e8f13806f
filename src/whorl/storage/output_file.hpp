#pragma once
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "whorl/cluster/cluster.hpp"

namespace whorl {
/// A file that appears whole or not at all. Make every output before a long computation, write
/// them after it, and commit them together. Until then an older file of the same name is intact,
/// and nothing new shows in its folder. Only the root rank touches the file.
///
/// A symbolic link is followed. Devices and pipes are written in place, and "-" or "" is standard
/// output. All failures are Errors that name the file.
class OutputFile {
 public:
  /// Collective. Throws on every rank if the file could not be written.
  OutputFile(Cluster& cluster, std::string path);
  OutputFile(OutputFile&&) noexcept;
  OutputFile& operator=(OutputFile&&) noexcept;
  ~OutputFile();

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Whether this is standard output, and a person is looking at it. The same on every rank.
  [[nodiscard]] bool is_terminal() const;

  /// As for chmod, and before any write. Otherwise they are the older file's, or the usual ones.
  void set_permissions(unsigned permissions);
  /// Appends `bytes` on the root rank, and does nothing on the others. Not collective, so call it
  /// inside Cluster::together.
  void write(std::string_view bytes);
  /// As write(), in place of the first bytes that were written. It fails on a pipe.
  void overwrite_start(std::string_view bytes);
  /// For a library that writes the file itself. Only the root rank has one, and keeps it.
  [[nodiscard]] int descriptor();
  /// Whether this is standard output, and a reader such as `head` has had enough. That is no error
  /// if the process ignores SIGPIPE: the rest is dropped. Only the root rank knows.
  [[nodiscard]] bool reader_left() const;

  /// Collective. Flushes all `files` to disk, and only then gives them their names.
  static void commit(Cluster& cluster, const std::vector<OutputFile*>& files);

  /// Collective. Throws UsageError if two of `files` would replace the same file.
  static void require_distinct(Cluster& cluster, const std::vector<OutputFile*>& files);

 private:
  class Destination;
  std::string path_;
  std::unique_ptr<Destination> destination_;  // On the root rank.
};
}  // namespace whorl
