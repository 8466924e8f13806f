#pragma once
#include <fmt/format.h>

#include "whorl/core/version.hpp"
#include "whorl/io/hits/writer.hpp"
#include "whorl/io/write/encoder.hpp"

namespace whorl::io {
/// Gathers text, and passes it on in large pieces, compressed if the file's name says so.
class HitTextWriter : public HitWriter {
 public:
  HitTextWriter(Context& context, OutputFile& file)
      : cluster_(context.cluster()), file_(file), compression_(compression_of_name(file.path())) {}

  void finish() final {
    cluster_.together([&] {
      if (!cluster_.is_root()) return;
      add_ending();
      flush();
    });
  }

 protected:
  /// Parsers of BLAST's formats look for this word, and take the next for a version.
  [[nodiscard]] static std::string program(const SearchJob& job) {
    return fmt::format("BLAST{} whorl-{}", job.options.task == search::Task::blastp ? 'P' : 'N',
                       version());
  }

  template <class... Parts>
  void add(fmt::format_string<Parts...> pattern, Parts&&... parts) {
    fmt::format_to(std::back_inserter(text_), pattern, std::forward<Parts>(parts)...);
  }
  [[nodiscard]] fmt::memory_buffer& text() { return text_; }
  void flush_if_full() {
    if (text_.size() >= 1 << 18) flush();
  }

 private:
  virtual void add_ending() = 0;
  void flush() {
    if (compression_ != Compression::none) text_ = compressed(text_, compression_);
    file_.write({text_.data(), text_.size()});
    text_.clear();
  }

  Cluster& cluster_;
  OutputFile& file_;
  Compression compression_;
  fmt::memory_buffer text_;
};

[[nodiscard]] std::unique_ptr<HitWriter> make_pairwise_writer(Context& context, OutputFile& file,
                                                              const SearchJob& job);
}  // namespace whorl::io
