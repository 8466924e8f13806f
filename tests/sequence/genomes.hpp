#pragma once
#include <random>
#include <sstream>

#include "whorl/sequence/search/search.hpp"

namespace whorl::test {
using Letters = std::vector<std::uint8_t>;

class Evolution {
 public:
  explicit Evolution(std::uint64_t seed) : random_(seed) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }
  Letters bases(std::size_t count) {
    Letters letters(count);
    for (std::uint8_t& letter : letters) letter = static_cast<std::uint8_t>(1 << below(4));
    return letters;
  }
  /// One letter in `rarity` changes. A few changes are gaps, and if `blurs`, ambiguity codes.
  Letters mutated(const Letters& from, std::size_t rarity, bool blurs = false) {
    Letters letters;
    for (std::size_t at = 0; at < from.size(); ++at) {
      const std::size_t change = below(rarity) == 0 ? 1 + below(12) : 0;
      if (change == 1) at += below(4);
      if (change == 1) continue;
      const Letters fresh = change == 0 ? Letters{from[at]}
                            : change == 3 && blurs
                                ? Letters{static_cast<std::uint8_t>(1 + below(15))}
                                : bases(change == 2 ? 2 + below(4) : 1);
      letters.insert(letters.end(), fresh.begin(), fresh.end());
    }
    return letters;
  }

 private:
  std::mt19937_64 random_;
};

inline Letters reverse_complement(const Letters& from) {
  Letters letters(from.rbegin(), from.rend());
  for (std::uint8_t& letter : letters) letter = sequence::complement(letter);
  return letters;
}

inline sequence::Nucleotides packed(const std::vector<Letters>& records) {
  sequence::NucleotidePacker packer({});
  for (std::size_t number = 0; const Letters& record : records) {
    packer.add(record);
    packer.end_record("record" + std::to_string(number++));
  }
  return std::move(packer).finish();
}

/// Genes, and a database that has copies of them near and far, on both strands, among runs of N.
struct Genomes {
  Genomes(std::uint64_t seed, std::size_t record_letters) {
    Evolution evolution(seed);
    for (const std::size_t length : {40, 300, 700, 2500}) genes.push_back(evolution.bases(length));
    std::fill_n(genes.back().begin() + 900, 40, 1);
    records.resize(3);
    for (Letters& record : records) {
      while (record.size() < record_letters) {
        const Letters copy = evolution.mutated(genes[evolution.below(genes.size())],
                                               4 + evolution.below(40), /*blurs=*/true);
        for (const Letters& part :
             {evolution.below(2) == 0 ? copy : reverse_complement(copy),
              evolution.bases(evolution.below(3000)),
              Letters(evolution.below(12) == 0 ? 5000 : 0, sequence::any_base)}) {
          record.insert(record.end(), part.begin(), part.end());
        }
      }
    }
  }

  std::vector<Letters> genes;
  std::vector<Letters> records;
};

/// On the root, all that a search says of each query.
struct Found {
  template <class Sequences>
  Found(Context& context, const Sequences& queries, const Sequences& database,
        search::Options options) {
    options.wants_blocks = true;
    summary = search::run(context, queries, database, options, [&](const search::QueryHits& found) {
      std::ostringstream text;
      for (const search::Hit& hit : found.hits) {
        text << hit.subject << ' ' << hit.in_query.begin << ' ' << hit.in_subject.begin << ' '
             << hit.is_minus << ' ' << hit.score << ' ' << hit.evalue;
        for (const auto& block : hit.blocks)
          text << ' ' << block.query << '/' << block.subject << '+' << block.length;
        text << '\n';
      }
      texts.push_back(text.str());
    });
  }

  std::vector<std::string> texts;
  search::Summary summary;
};
}  // namespace whorl::test
