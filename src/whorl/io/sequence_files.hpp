#pragma once
#include <optional>

#include "whorl/runtime/context.hpp"
#include "whorl/sequence/nucleotides.hpp"
#include "whorl/sequence/residues.hpp"

/// Here `Sequences` is sequence::Nucleotides, which takes only DNA, or sequence::Residues.
namespace whorl::io {
struct SequenceOptions {
  /// A warning in place of an error, as a script may well come to a step with no queries left.
  bool may_be_empty = false;
  /// Residues that are plainly DNA are an error.
  bool must_be_protein = false;
  /// A file is read through a packed copy beside it, which all ranks map. That is made anew if it
  /// is absent, damaged, or of a file of another size or time; where it can't be written, it is
  /// done without. By default that is for files from 16 MiB on under several ranks, so that no rank
  /// has a copy of its own.
  std::optional<bool> is_cached;
  /// Otherwise a - is left out, which moves all that follows.
  bool refuses_gaps = false;
};

/// FASTA (plain, .gz or .zst; "-" is standard input) or UCSC .2bit. Collective: the root reads, and
/// every rank gets all. Throws InputError, with the file and the line.
template <class Sequences>
[[nodiscard]] Sequences read_sequences(Context& context, const std::string& path,
                                       const SequenceOptions& options = {});

/// The same from FASTA text, which messages call `name`. Each rank parses its own.
template <class Sequences>
[[nodiscard]] Sequences parse_sequences(Context& context, std::string_view fasta,
                                        const std::string& name,
                                        const SequenceOptions& options = {});
}  // namespace whorl::io
