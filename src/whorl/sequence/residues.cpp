#include "whorl/sequence/residues.hpp"

#include <array>
#include <numeric>

namespace whorl::sequence {
Residues::Residues(const Parts& parts, std::shared_ptr<const void> owner, const Memory& memory)
    : Records(parts.index, std::move(owner)), parts_(parts) {
  require_fit(parts.residues.size() == letters());
  memory.for_runs(letters(), [&](Range run) {
    std::uint8_t highest = 0;
    for (const std::uint8_t letter : in(run)) highest = std::max(highest, letter);
    require_fit(highest < residue_names.size());
  });
}

bool Residues::looks_like_dna() const {
  enum Kind : std::uint8_t { foreign, ambiguous, usual };
  std::array<Kind, residue_names.size()> kinds{};
  for (const char name : std::string_view("RYKMSWBDHVX")) kinds[residue(name)] = ambiguous;
  for (const char name : std::string_view("ACGTUN")) kinds[residue(name)] = usual;
  std::size_t usual_letters = 0;
  for (const std::uint8_t letter : parts_.residues) {
    if (kinds[letter] == foreign) return false;
    usual_letters += kinds[letter] == usual ? 1 : 0;
  }
  // Of the amino acids that share these letters, about two in five are A, C, G, T or N.
  return 4 * usual_letters >= 3 * letters();
}

bool Residues::is_plainly_dna() const {
  std::array<std::size_t, residue_names.size()> counts{};
  for (const std::uint8_t letter : parts_.residues.first(std::min<std::size_t>(letters(), 1 << 20)))
    ++counts[letter];
  const std::array bases{counts[residue('A')], counts[residue('C')], counts[residue('G')],
                         counts[residue('T')] + counts[residue('U')]};
  const std::size_t plain = std::reduce(bases.begin(), bases.end());
  const std::size_t rest = std::reduce(counts.begin(), counts.end()) - plain -
                           counts[residue('N')] - counts[residue('*')];
  return plain >= 30 && 4 * rest <= plain &&
         (rest == 0 ? std::ranges::min(bases) > 0 : 25 * std::ranges::min(bases) >= plain);
}

Residues ResiduePacker::finish() && {
  const auto owner = std::make_shared<const ResiduePacker>(std::move(*this));
  return {{owner->residues_, owner->index_.index()}, owner, owner->memory_};
}
}  // namespace whorl::sequence
