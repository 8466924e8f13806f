#pragma once
#include "whorl/io/variants/alignment_file.hpp"

namespace whorl::io {
/// Collective. It is kept packed beside a large file, so that a run on a region starts at once.
[[nodiscard]] call::Genome read_genome(Context& context, const std::string& path);

/// Some files of aligned reads, as their headers describe them.
struct Cohort {
  /// Collective. Without a `reference`, the contigs are those of the first file, which the root may
  /// have opened already. With a `sample`, all reads are of that.
  Cohort(Context& context, std::span<const std::string> paths, const std::string& reference,
         const std::string& sample, std::optional<HtsInput> first = {});

  std::string reference_path;
  std::map<std::size_t, AlignmentReader> open;  ///< On the root: the pipes, by their number.
  call::Genome genome;
  ContigNames names;
  std::vector<AlignmentFile> files;
  std::vector<std::string> samples;
};

/// From a file's name, without its folder and its extensions.
[[nodiscard]] std::string sample_named_for(const std::string& path);
}  // namespace whorl::io
