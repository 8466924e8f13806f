#pragma once
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace whorl::io {
/// Splits UTF-8 text into words. For one thread.
class Tokenizer {
 public:
  using Take = std::function<void(std::string_view)>;

  /// Pretokenized text is only split at ASCII white space.
  explicit Tokenizer(bool is_pretokenized);
  Tokenizer(Tokenizer&&) noexcept;
  ~Tokenizer();

  void split(std::string_view text, const Take& take);

 private:
  struct Unicode;
  void split_ascii(std::string_view piece, const Take& take);
  void split_unicode(std::string_view piece, const Take& take);

  bool is_pretokenized_;
  std::string folded_;
  std::unique_ptr<Unicode> unicode_;  // Made on first use.
};
}  // namespace whorl::io
