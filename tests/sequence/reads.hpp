#pragma once
#include "sequence/genomes.hpp"
#include "whorl/sequence/align/align.hpp"

namespace whorl::test {
inline void add_read(align::Reads& reads, std::size_t number, const Letters& letters) {
  reads.add("read" + std::to_string(number), letters, Letters(letters.size(), 30));
}

/// Pairs of many lengths and error rates. Some have an N, and some end in other DNA.
inline align::Reads pairs_from(const std::vector<Letters>& contigs, std::size_t pairs) {
  Evolution evolution(pairs);
  align::Reads reads;
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    const Letters& contig = contigs[evolution.below(contigs.size())];
    const std::size_t size = 260 + evolution.below(80);
    const std::span whole = std::span(contig).subspan(evolution.below(contig.size() - size), size);
    const Letters fragment(whole.begin(), whole.end());
    for (Letters mate : {fragment, reverse_complement(fragment)}) {
      mate.resize(evolution.below(250));
      mate = evolution.mutated(mate, 15 + evolution.below(100), /*blurs=*/true);
      for (std::uint8_t& letter : mate)
        letter = std::has_single_bit(letter) ? letter : sequence::any_base;
      if (evolution.below(10) == 0) mate.insert(mate.end(), contig.begin(), contig.begin() + 50);
      add_read(reads, pair, mate);
    }
  }
  return reads;
}

/// On the root, all that is said of each read.
struct Aligned {
  Aligned(Context& context, const align::Index& index, const align::Reads& reads,
          const align::Options& options, std::size_t batch_reads = 500) {
    std::size_t done = 0;
    const auto read = [&]() -> std::optional<align::Reads> {
      if (done == reads.size()) return std::nullopt;
      align::Reads batch;
      for (; done < reads.size() && batch.size() < batch_reads; ++done)
        batch.add(reads.name(done), reads.letters(done), reads.qualities(done));
      return batch;
    };
    const auto take = [&](std::span<const std::byte> bytes) {
      for (const std::string& text : from_bytes<std::vector<std::string>>(bytes))
        texts.push_back(text);
    };
    summary = align::run(context, index, options, {read, spell, take});
  }

  static Bytes spell(const align::Reads& batch, const align::Alignments& alignments) {
    std::vector<std::string> lines;
    for (std::size_t read = 0; read < batch.size(); ++read) {
      std::ostringstream text;
      for (const align::Alignment& one : alignments.of(read)) {
        text << one.score << ' ' << one.in_read.begin << ' ' << one.in_read.end << ' ' << one.contig
             << ' ' << one.in_contig.begin << ' ' << one.is_reverse << ' ' << one.mapping_quality
             << ' ' << one.next_score << ' ' << alignments.reads[read].is_proper << ' '
             << alignments.differences.substr(one.differences.begin, one.differences.size()) << ';';
      }
      lines.push_back(text.str());
    }
    return to_bytes(lines);
  }

  std::vector<std::string> texts;
  align::Summary summary;
};
}  // namespace whorl::test
