#include "whorl/sequence/fingerprint.hpp"

#include <fmt/format.h>

#include "whorl/core/hash.hpp"
#include "whorl/core/words.hpp"

namespace whorl::sequence {
namespace {
template <class... Items>
std::string of_parts(std::size_t records, const Memory& memory, std::span<const Items>... parts) {
  Hasher hasher;
  (memory.for_runs(
       parts.size(),
       [&](Range run) { hasher.add(std::as_bytes(parts.subspan(run.begin, run.size()))); }),
   ...);
  return fmt::format("{} with the checksum {:016x}", counted(records, "record"), hasher.value());
}
}  // namespace

std::string fingerprint(const Nucleotides& sequences, const Memory& memory) {
  const auto& parts = sequences.parts();
  return of_parts(sequences.records(), memory, parts.words, parts.index.ends, parts.ambiguities);
}

std::string fingerprint(const Residues& sequences, const Memory& memory) {
  return of_parts(sequences.records(), memory, sequences.parts().residues,
                  sequences.parts().index.ends);
}
}  // namespace whorl::sequence
