#include "whorl/sequence/search/protein/words.hpp"

namespace whorl::search::protein {
namespace {
struct Choice {
  int score = 0;
  std::uint32_t letter = 0;
};

template <class Add>
void for_each_neighbour(const Tables& tables, const Add& add) {
  std::array<std::array<Choice, 32>, 32> best_first{};
  for (std::uint32_t row = 0; row < 32; ++row) {
    for (std::uint32_t letter = 0; letter < 32; ++letter)
      best_first[row][letter] = {tables.scores[32 * row + letter], letter};
    std::ranges::sort(best_first[row], std::greater{}, &Choice::score);
  }
  for (std::uint32_t at = margin; at < tables.query_end; ++at) {
    const auto& seconds = best_first[tables.seeds[at + 1]];
    const auto& thirds = best_first[tables.seeds[at + 2]];
    for (const Choice first : best_first[tables.seeds[at]]) {
      const int lack = tables.seed_threshold - first.score;
      if (seconds[0].score + thirds[0].score < lack) break;
      for (const Choice second : seconds) {
        if (second.score + thirds[0].score < lack) break;
        for (const Choice third : thirds) {
          if (second.score + third.score < lack) break;
          add(first.letter << 10 | second.letter << 5 | third.letter, at);
        }
      }
    }
  }
}
}  // namespace

Neighbourhoods::Neighbourhoods(const Tables& tables)
    : WordIndex([&](const auto& add) { for_each_neighbour(tables, add); }),
      rows(tables.query_end + margin) {
  for (std::size_t at = 0; at < rows.size(); ++at)
    rows[at] = static_cast<std::uint16_t>(32 * tables.query[at]);
}

WordIndex index_subjects(const Tables& tables) {
  return WordIndex([subject = tables.subject, end = tables.subject_end](const auto& add) {
    std::size_t word = std::size_t{subject[margin]} << 5 | subject[margin + 1];
    for (std::uint32_t at = margin; at < end; ++at) {
      word = (word << 5 | subject[at + 2]) % WordIndex::words;
      add(word, at);
    }
  });
}
}  // namespace whorl::search::protein
