#pragma once
#include <cstdint>
#include <map>

/// Finds the SNPs and short indels of aligned reads, and each sample's genotypes.
namespace whorl::call {
constexpr std::size_t max_read_bases = UINT16_MAX;
constexpr std::size_t max_samples = 1'000'000;

/// Which bases count, and for how much.
struct Weighing {
  bool operator==(const Weighing&) const = default;

  int min_mapping_quality = 0;
  int min_base_quality = 1;
  bool recalibrates = true;
  /// The chance of a SNP between two chromosomes, for each base. So many mismatches are no errors.
  double heterozygosity = 1e-3;
};

struct Options {
  int ploidy = 2;
  Weighing weighing;
  double indel_heterozygosity = 1e-4;  ///< Outside repeats.
  double transition_ratio = 2;         ///< To transversions.
  double min_quality = 15;             ///< Below it a record is filtered as LowQual.
  bool has_blocks = false;             ///< They cover what no variant does.
};

/// Throws UsageError.
void check(const Options& options);

struct Tally {
  using Histogram = std::map<std::int64_t, std::uint64_t>;
  struct Counts {
    std::uint64_t reads = 0;  ///< That begin in the windows that were called.
    std::uint64_t variants = 0;
    std::uint64_t blocks = 0;
    // The rest are of the records that pass, and their alleles and genotypes.
    std::uint64_t passed = 0;
    std::uint64_t snps = 0;
    std::uint64_t indels = 0;
    std::uint64_t transitions = 0;
    std::uint64_t transversions = 0;
    std::uint64_t heterozygous = 0;
    std::uint64_t homozygous = 0;  ///< For another allele than the reference's.
  };

  Counts counts;
  Histogram by_quality;  ///< Of all variants.
  Histogram by_depth;    ///< The mean of the samples.
  Histogram by_indel_length;
};
}  // namespace whorl::call
