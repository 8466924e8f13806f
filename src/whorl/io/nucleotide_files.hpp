#pragma once
#include "whorl/runtime/context.hpp"
#include "whorl/sequence/nucleotides.hpp"

namespace whorl::io {
/// A script may well come to a step with no queries left.
enum class IfEmpty : std::uint8_t { fail, warn };

/// FASTA (plain, .gz or .zst; "-" is standard input) or UCSC .2bit. Collective: the root reads, and
/// every rank gets all. Throws InputError, with the file and the line.
[[nodiscard]] sequence::Nucleotides read_nucleotides(Context& context, const std::string& path,
                                                     IfEmpty if_empty = IfEmpty::fail);

/// The same from FASTA text, which messages call `name`. Each rank parses its own.
[[nodiscard]] sequence::Nucleotides parse_nucleotides(Context& context, std::string_view fasta,
                                                      const std::string& name,
                                                      IfEmpty if_empty = IfEmpty::fail);

/// A file through a packed copy beside the file, which all ranks map. That is made anew if it is
/// absent, damaged, or of a file of another size or time; where it can't be written, it is done
/// without.
[[nodiscard]] sequence::Nucleotides read_nucleotides_cached(Context& context,
                                                            const std::string& path);
}  // namespace whorl::io
