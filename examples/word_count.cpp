// The ten commonest words of a text file, counted in a key-value table.
//
//   mpirun -n 3 word_count LICENSE
#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "whorl/cluster/collectives.hpp"
#include "whorl/cluster/key_value_table.hpp"
#include "whorl/runtime/map_blocks.hpp"
#include "whorl/runtime/program.hpp"

using Counts = whorl::KeyValueTable<std::string, std::int64_t>;

/// Counts the words that begin within `bytes`.
void count_words(const std::string& path, whorl::Range bytes, Counts& counts) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw whorl::InputError("can't open " + path);
  std::string word;
  if (bytes.begin > 0) {
    // A word that straddles the edge belongs to the block before.
    file.seekg(static_cast<std::streamoff>(bytes.begin - 1));
    if (std::isspace(file.peek()) == 0) file >> word;
  }
  while (file >> std::ws && std::cmp_less(std::streamoff{file.tellg()}, bytes.end) &&
         file >> word) {
    counts.insert(word, 1);
  }
}

int main(int argc, char** argv) {
  return whorl::run_program("word_count", [&](whorl::Cluster& cluster) {
    if (argc != 2) throw whorl::UsageError("usage: word_count FILE");
    const std::string path = argv[1];
    whorl::Context context(cluster);

    const auto blocks = whorl::Blocks::share(cluster, std::filesystem::file_size(path), 1 << 16);
    auto counts = map_blocks<Counts>(context, blocks, [&](const whorl::Block& block, Counts& part) {
      count_words(path, block.items, part);
    });
    reduce(cluster, counts);

    // Only the root has any counts now.
    const auto by_word = counts.sorted();
    std::vector<std::pair<std::string, std::int64_t>> words(by_word.begin(), by_word.end());
    std::ranges::stable_sort(words, std::greater{}, [](const auto& entry) { return entry.second; });
    words.resize(std::min<std::size_t>(words.size(), 10));
    for (const auto& [word, count] : words) std::cout << word << '\t' << count << '\n';
  });
}
