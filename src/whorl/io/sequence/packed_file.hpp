#pragma once
#include "whorl/sequence/nucleotides.hpp"
#include "whorl/sequence/residues.hpp"
#include "whorl/storage/container.hpp"

/// Nucleotides or residues in a container. docs/formats.md describes it.
namespace whorl::io {
/// What tells that a file has changed.
struct FileStamp {
  std::uint64_t bytes = 0;
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;
  bool operator==(const FileStamp&) const = default;
};

/// Calls visit(name, span). Names of eight letters, and bytes last, keep the numbers aligned.
template <class Parts, class Visit>
void for_each_part(Parts& parts, const Visit& visit) {
  constexpr bool is_dna = std::is_same_v<Parts, sequence::Nucleotides::Parts>;
  if constexpr (is_dna) visit("dna/bits", parts.words);
  visit(is_dna ? "dna/ends" : "res/ends", parts.index.ends);
  if constexpr (is_dna) visit("dna/runs", parts.ambiguities);
  visit("ids/ends", parts.index.title_ends);
  visit("ids/text", parts.index.titles);
  if constexpr (!is_dna) visit("res/text", parts.residues);
}

/// Not collective. The file appears whole or not at all.
template <class Sequences>
void write_packed(const std::string& path, const Sequences& sequences, const FileStamp& source,
                  unsigned permissions);

/// Throws InputError unless it is sound, and of that `source`.
template <class Sequences>
[[nodiscard]] Sequences open_packed(Container container, const FileStamp& source,
                                    const Memory& memory);
}  // namespace whorl::io
