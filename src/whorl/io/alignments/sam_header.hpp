#pragma once
#include "whorl/io/alignment_files.hpp"

namespace whorl::io {
/// Empty for an empty `line`. Throws UsageError unless it is a sound @RG line.
[[nodiscard]] std::string read_group_id(std::string_view line);

/// With `checksums`, each contig gets one, and the place of the reference.
[[nodiscard]] std::string sam_header(const sequence::Records& contigs,
                                     const AlignmentLayout& layout,
                                     std::span<const std::string> checksums = {});
}  // namespace whorl::io
