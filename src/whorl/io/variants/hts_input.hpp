#pragma once
#include <htslib/hfile.h>
#include <htslib/hts.h>

#include <memory>
#include <string>

#include "whorl/core/naming.hpp"
#include "whorl/io/read/reading.hpp"

namespace whorl::io {
/// A local file or pipe, opened for htslib, which is never given a name that it might take for a
/// URL.
struct HtsInput {
  /// Throws InputError, without the file's name.
  explicit HtsInput(std::string given_path);

  [[nodiscard]] bool has_alignments() const {
    return format.format == bam || format.format == cram || format.format == sam;
  }
  [[nodiscard]] bool has_variants() const { return format.format == vcf || format.format == bcf; }
  /// Throws InputError, which says what it is in place of the `wanted`.
  [[noreturn]] void refuse(std::string_view wanted) const;
  /// The absolute path of the first index beside it that has one of the `endings`, or else empty.
  [[nodiscard]] std::string index_path(std::initializer_list<const char*> endings) const;

  std::string path;
  bool is_pipe = false;
  std::size_t size = 0;
  std::unique_ptr<hFILE, void (*)(hFILE*)> stream{nullptr, hclose_abruptly};
  htsFormat format{};
};

/// Without a byte order mark.
[[nodiscard]] inline std::string_view without_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

constexpr const char* cut_short = "it is cut short: the mark of its end is missing";

/// Does `work`, and puts the file's name before its InputErrors.
template <class Work>
auto in_file(const std::string& path, const Work& work) {
  return naming(name_of(path), work);
}

/// What a checkpoint knows a file by: its size, and the bytes at its ends.
[[nodiscard]] std::uint64_t sum_of_ends(const std::string& path);
}  // namespace whorl::io
