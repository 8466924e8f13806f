#include <cmath>
#include <set>

#include "sequence/piles.hpp"
#include "support/every_simd.hpp"
#include "support/failure.hpp"

namespace whorl::test {
namespace {
using call::PackedRead;
using call::Sighting;

TEST(PackedReads, GiveBackTheirLettersAndQualities) {
  const Piles piles(1, 3000);
  for (const call::Genome& genome : {piles.genome, call::Genome(piles.genome.contigs())}) {
    std::size_t packed_reads = 0;
    for (const MadeRead& made : piles.reads) {
      List<std::byte> packed{Memory()};
      made.pack(genome, packed);
      call::for_each_read(std::span(packed), [&](const PackedRead& read) {
        Letters expected = made.letters;
        for (std::uint8_t& letter : expected) letter = std::has_single_bit(letter) ? letter : 15;
        Letters letters;
        read.unpack(genome, letters);
        EXPECT_EQ(letters, expected);
        EXPECT_EQ(Letters(read.qualities(), read.qualities() + read.length), made.qualities);
        ++packed_reads;
      });
    }
    EXPECT_GT(packed_reads, 2990);
  }
}

TEST(Windows, CoverTheTargetsOnceAndKnowTheirReads) {
  Evolution random(2);
  const call::Genome genome(packed({random.bases(16'896), random.bases(3), random.bases(70'000)}));
  const call::Windows windows(
      genome, 1,
      {{{2, {60'000, 99'000}}, {0, {0, 16'896}}, {2, {16'895, 16'897}}, {2, {61'000, 62'000}}}});
  std::size_t bases = 0;
  for (std::size_t window = 0; window < windows.size(); ++window) {
    for (const Range target : windows.targets_in(window)) bases += target.size();
  }
  EXPECT_EQ(bases, 16'896 + 2 + 10'000);
  for (int trial = 0; trial < 3000; ++trial) {
    const std::size_t begin = random.below(70'000);
    const call::Stretch read{2, {begin, begin + 1 + random.below(2000)}};
    for (std::size_t window = 0; window < windows.size(); ++window) {
      const auto [contig, loaded] = windows.loaded(window);
      EXPECT_EQ(windows.reached_by(read).contains(window),
                contig == 2 && loaded.begin < read.bases.end && begin < loaded.end);
    }
  }
}

call::Support weighed(const std::vector<Sighting>& sightings) {
  std::vector<std::uint64_t> keys;
  keys.reserve(sightings.size());
  for (const Sighting& one : sightings) keys.push_back(one.key());
  call::Support support{};
  call::make_weigher(nullptr)(keys, std::array<std::size_t, 2>{0, keys.size()}, {&support, 1});
  return support;
}

TEST(Weights, AreThoseOfTheTextbookUntilErrorsRepeat) {
  const std::vector<Sighting> bases{
      {1, 0, 0, 0, 30}, {2, 0, 0, 1, 12}, {3, 0, 2, 0, 21}, {4, 0, 3, 1, 0}};
  const auto cost = [&](int one, int other) {
    double sum = 0;
    for (const Sighting& seen : bases) {
      const double error = std::min(std::pow(10, -seen.quality / 10.0), 0.75);
      const auto chance = [&](unsigned allele) {
        return allele == seen.base ? 1 - error : error / 3;
      };
      sum -= 10 * std::log10((chance(one) + chance(other)) / 2);
    }
    return sum;
  };
  const call::Support support = weighed(bases);
  for (const auto [one, other] : call::genotypes_of(4, 2))
    EXPECT_NEAR(support.cost(one, other) - support.cost(0, 0), cost(one, other) - cost(0, 0), 0.02);

  const auto lead = [](unsigned strand) {
    const call::Support both = weighed({{1, 0, 1, 0, 40}, {2, 0, 1, strand, 40}});
    return both.cost(0, 0) - both.cost(1, 1);
  };
  EXPECT_NEAR(lead(1), 2 * 44.77, 0.02);
  EXPECT_NEAR(lead(0), 1.85 * 44.77, 0.02);
}

TEST(Weights, CountMatesOnce) {
  const auto same = [](const call::Support& one, const call::Support& other) {
    return to_bytes(one) == to_bytes(other);
  };
  EXPECT_TRUE(same(weighed({{7, 2, 1, 1, 20}, {7, 1, 1, 0, 33}}), weighed({{0, 0, 1, 0, 33}})));
  EXPECT_TRUE(same(weighed({{7, 2, 3, 1, 38}, {7, 1, 1, 0, 30}}), weighed({{0, 0, 3, 1, 8}})));
  EXPECT_EQ(weighed({{7, 1, 1, 1, 20}, {7, 1, 1, 0, 33}, {8, 2, 1, 0, 33}}).reads_of(1), 3);
}

TEST(Recalibration, FindsBadCyclesAndBasesInAnyOrder) {
  Evolution random(3);
  const Letters reference = random.bases(2'000'000);
  const call::Genome genome(packed({reference}));
  List<std::byte> packed_reads{Memory()};
  for (int count = 0; count < 260'000; ++count) {
    const auto position = static_cast<std::uint32_t>(random.below(reference.size() - 96));
    MadeRead read{{.position = position, .mapping_quality = 60},
                  {{call::Operation::pairs, 96}},
                  Letters(&reference[position], &reference[position] + 96),
                  Letters(96, 35),
                  "read"};
    // A tenth of the last three cycles are wrong, and of the first 32 each hundredth A reads as G.
    if (const std::size_t at = 93 + random.below(10); at < 96)
      read.letters[at] = sequence::complement(read.letters[at]);
    std::fill_n(read.qualities.begin(), 32, 30);
    if (const std::size_t at = random.below(100); at < 32 && read.letters[at] == 1)
      read.letters[at] = 4;
    read.pack(genome, packed_reads);
  }
  std::array<call::ErrorCounts, 3> counts;
  call::for_each_read(std::span(packed_reads), [&](const PackedRead& read) {
    for (const std::size_t part : {0U, 1 + read.position % 2})
      counts[part].add(read, genome, call::KnownSites());
  });
  EXPECT_FALSE(counts[0].wants(0));
  counts[2].add(from_bytes<call::ErrorCounts>(to_bytes(counts[1])));
  const call::Recalibration learnt(counts[0], 1e-6);
  EXPECT_EQ(to_bytes(call::Recalibration(counts[2], 1e-6)), to_bytes(learnt));
  const auto& read = *reinterpret_cast<const PackedRead*>(packed_reads.begin());
  const auto quality = [&](int offset, unsigned letter) {
    return learnt.quality(read, call::Covariates(read), offset, letter);
  };
  EXPECT_NEAR(quality(95, 2), 10, 1);
  EXPECT_GE(quality(50, 2), 35);
  EXPECT_NEAR(quality(10, 4), 20, 1);
  EXPECT_GE(quality(10, 2), 30);
}

void check_record(const call::Variant& variant, const Letters& reference, int ploidy) {
  const std::string& own = variant.alleles[0];
  for (std::size_t at = 0; at < own.size(); ++at) {
    const std::uint8_t letter = reference.at(variant.bases.begin + at);
    EXPECT_EQ(own[at], std::has_single_bit(letter) ? sequence::letter_names[letter] : 'N');
  }
  if (variant.is_block()) return;
  EXPECT_TRUE(std::isfinite(variant.quality + variant.mapping_quality + variant.strand_bias));
  EXPECT_EQ(std::set(variant.alleles.begin(), variant.alleles.end()).size(),
            variant.alleles.size());
  EXPECT_EQ(variant.costs.size(), 3 * call::genotypes_of(variant.alleles.size(), ploidy).size());
  EXPECT_TRUE(own.size() == 1 || std::ranges::any_of(variant.alleles, [&](const auto& allele) {
                return allele.size() == 1 || allele.back() != own.back();
              }));
}

TEST(Calls, OfAnyReadsAreSoundAndFreeOfTheirOrder) {
  Cluster alone;
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Piles piles(seed);
    const call::Options options{.ploidy = 1 + static_cast<int>(seed % 2),
                                .has_blocks = seed % 3 == 0};
    Context context(alone);
    std::size_t indels = 0;
    const auto expected = piles.called(context, options, [&](const call::Variant& variant) {
      check_record(variant, piles.reference, options.ploidy);
      indels += variant.alleles[0].size() > 1 ? 1 : 0;
    });
    EXPECT_GT(expected.size(), 10);
    EXPECT_TRUE(indels > 0 || options.ploidy == 1);
    std::ranges::reverse(piles.reads);
    on_every_simd([&] {
      Context small(alone, {.threads = 1, .memory_bytes = 1 << 20});
      EXPECT_EQ(piles.called(small, options), expected);
    });
  }
}
}  // namespace
}  // namespace whorl::test
