#pragma once
#include <array>
#include <cstdint>
#include <string>
#include <vector>

/// Allele frequencies of the highest likelihood, from the genotype likelihoods of a cohort.
namespace whorl::maf {
constexpr std::size_t max_people = 1'000'000;
/// Of the likelihood ratio test at P = 1e-6, by χ² with one degree of freedom.
constexpr double significant_ratio = 23.93;

struct Options {
  int ploidy = 2;
  // Sites below these get no row. They still count for the spectrum.
  double min_ratio = 0;
  double min_frequency = 0;
  bool wants_spectrum = false;
  bool is_folded = false;  ///< The spectrum is of minor alleles.
};

/// Throws UsageError.
void check(const Options& options);

struct Row {
  std::int64_t position = 0;  ///< From 1.
  double frequency = 0;       ///< Of the minor allele.
  double ratio = 0;  ///< Twice the log of the likelihood over that without the minor allele.
  std::uint32_t people = 0;  ///< With information.
  std::uint32_t contig = 0;  ///< Among those of its Rows.
  std::int32_t major = 0;    ///< 0 for A to 3 for T.
  std::int32_t minor = 0;
};

struct Rows {
  std::vector<std::string> contigs;
  std::vector<Row> rows;
};

struct Counts {
  [[nodiscard]] std::uint64_t skipped() const {
    return not_snps + without_alt + multiallelic + without_likelihoods + without_information;
  }
  [[nodiscard]] std::uint64_t records() const { return rows + below_limits + skipped(); }

  std::uint64_t rows = 0;
  std::uint64_t variable = 0;  ///< Sites with a significant_ratio.
  std::uint64_t below_limits = 0;
  // Records that are skipped.
  std::uint64_t not_snps = 0;
  std::uint64_t without_alt = 0;
  std::uint64_t multiallelic = 0;
  std::uint64_t without_likelihoods = 0;
  std::uint64_t without_information = 0;
  /// Of the variable sites, in steps of 0.01.
  std::array<std::uint64_t, 50> by_frequency{};
};

struct Summary {
  Counts counts;
  std::size_t people = 0;
  /// If it is wanted: how many sites are expected to have 0, 1, 2 … copies of the other allele.
  std::vector<double> spectrum;
  bool is_folded = false;
  std::size_t spectrum_steps = 0;
};
}  // namespace whorl::maf
