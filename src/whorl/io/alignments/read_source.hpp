#pragma once
#include "whorl/io/alignment_files.hpp"
#include "whorl/io/read/input_file.hpp"

namespace whorl::io {
/// Batches of reads, with their mates. Each file is inflated and parsed on a thread of its own.
class ReadSource {
 public:
  ReadSource(Context& context, const ReadFiles& files);
  ~ReadSource();

  /// None at the end, or if the run is asked to stop.
  [[nodiscard]] std::optional<align::Reads> next();
  /// Of the first file, or 0 if that is a pipe.
  [[nodiscard]] double share_read() const;

 private:
  class File;

  [[nodiscard]] std::string_view shared_name(std::size_t read, std::size_t mate) const;

  Context& context_;
  bool is_interleaved_;
  std::vector<std::unique_ptr<File>> files_;
};
}  // namespace whorl::io
