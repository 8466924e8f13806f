#pragma once
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "whorl/core/descriptor.hpp"

namespace whorl::io {
/// A file or pipe to read; "-" is standard input. Failures are InputErrors.
class InputFile {
 public:
  /// `gives_up` is asked while a pipe is idle. If it says yes, the pipe seems to end.
  explicit InputFile(const std::string& path, std::function<bool()> gives_up = {});

  /// Whether only one process can read `path`, and only once. Does not open it.
  [[nodiscard]] static bool is_pipe(const std::string& path);

  [[nodiscard]] bool is_seekable() const { return seekable_; }
  /// In bytes; 0 unless the file is seekable.
  [[nodiscard]] std::size_t size() const { return size_; }
  /// The first 8 bytes, or as many as there are.
  [[nodiscard]] std::string_view signature() const { return signature_; }
  [[nodiscard]] int descriptor() const { return file_.get(); }

  /// Fills `bytes`, or as much as the file has, and returns how many that was. Any number of
  /// threads may read a seekable file. A pipe must be read in order.
  [[nodiscard]] std::size_t read(std::size_t offset, std::span<char> bytes) const;

 private:
  [[nodiscard]] std::size_t read_some(std::size_t offset, std::span<char> bytes) const;

  Descriptor file_;
  std::function<bool()> gives_up_;
  bool seekable_ = false;
  std::size_t size_ = 0;
  std::string signature_;
};
}  // namespace whorl::io
