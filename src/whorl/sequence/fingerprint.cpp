#include "whorl/sequence/fingerprint.hpp"

#include <fmt/format.h>

#include "whorl/core/hash.hpp"
#include "whorl/core/words.hpp"

namespace whorl::sequence {
namespace {
template <class... Items>
std::string of_parts(Context& context, std::size_t records, std::span<const Items>... parts) {
  const auto start = std::chrono::steady_clock::now();
  Hasher hasher;
  (context.memory().for_runs(
       parts.size(),
       [&](Range run) { hasher.add(std::as_bytes(parts.subspan(run.begin, run.size()))); }),
   ...);
  context.checkpoint().charge(start);
  return fmt::format("{} with the checksum {:016x}", counted(records, "record"), hasher.value());
}
}  // namespace

std::string fingerprint(Context& context, const Nucleotides& sequences) {
  const auto& parts = sequences.parts();
  return of_parts(context, sequences.records(), parts.words, parts.index.ends, parts.ambiguities);
}

std::string fingerprint(Context& context, const Residues& sequences) {
  return of_parts(context, sequences.records(), sequences.parts().residues,
                  sequences.parts().index.ends);
}
}  // namespace whorl::sequence
