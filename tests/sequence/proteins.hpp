#pragma once
#include "sequence/genomes.hpp"
#include "whorl/sequence/pairwise/pairwise.hpp"

namespace whorl::test {
constexpr std::string_view acids = sequence::residue_names.substr(0, sequence::amino_acids);

/// Residues that are drawn evenly from some `names`.
class Lineage : public Evolution {
 public:
  Lineage(std::uint64_t seed, std::string_view names) : Evolution(seed), names_(names) {}

  Letters fresh(std::size_t count) {
    Letters letters(count);
    for (std::uint8_t& letter : letters) letter = sequence::residue(names_[below(names_.size())]);
    return letters;
  }
  /// One letter in `rarity` changes, and a few changes are gaps. It is never empty.
  Letters relative(const Letters& from, std::size_t rarity, std::size_t longest_gap = 6) {
    Letters letters{from.front()};
    for (std::size_t at = 1; at < from.size(); ++at) {
      const std::size_t change = below(rarity) == 0 ? 1 + below(24) : 0;
      if (change == 1) at += below(longest_gap);
      if (change == 1) continue;
      const Letters next =
          change == 0 ? Letters{from[at]} : fresh(change == 2 ? 2 + below(longest_gap) : 1);
      letters.insert(letters.end(), next.begin(), next.end());
    }
    return letters;
  }
  /// Strangers, and whole or partial relatives of the ones before.
  std::vector<Letters> family(std::size_t count, std::size_t longest) {
    std::vector<Letters> all{fresh(longest), fresh(1)};
    while (all.size() < count) {
      const Letters& parent = all[below(all.size())];
      const Letters part(parent.data() + below(2) * below(parent.size()),
                         parent.data() + parent.size());
      all.push_back(below(4) == 0 ? fresh(1 + below(longest))
                                  : relative(part, 2 + below(12), 1 + below(40)));
    }
    return all;
  }

 private:
  std::string_view names_;
};

inline sequence::Residues residues(std::span<const Letters> records) {
  sequence::ResiduePacker packer({});
  for (const Letters& record : records) {
    packer.add(record);
    packer.end_record("record");
  }
  return std::move(packer).finish();
}

/// On the root, a line for each pair.
inline std::vector<std::string> aligned(Context& context, const sequence::Residues& queries,
                                        const std::optional<sequence::Residues>& targets,
                                        const pairwise::Options& options) {
  std::vector<std::string> lines;
  pairwise::run(context, queries, targets, options, [&](std::span<const pairwise::Pair> pairs) {
    for (const pairwise::Pair& pair : pairs) {
      std::ostringstream line;
      line << pair.query << ' ' << pair.target << ' ' << pair.score << ' ' << pair.identity << ' '
           << pair.in_query.begin << ' ' << pair.in_target.begin << ' ' << pair.cigar;
      lines.push_back(line.str());
    }
  });
  return lines;
}
}  // namespace whorl::test
