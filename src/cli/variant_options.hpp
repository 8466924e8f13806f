#pragma once
#include "cli/run.hpp"
#include "whorl/io/variant_files.hpp"

/// What call and maf have in common.
namespace whorl::cli {
struct VariantArguments {
  void declare_regions(Options& options, io::Regions& regions) {
    options.text("--list", "FILE", list, "More files of alignments, one on each line");
    options.list("-r,--region", "R", regions.named,
                 "Only chr2 or chr2:1000-2000; it may be repeated", false);
    options.text("--targets", "BED", regions.bed, "Only what this file lists");
  }

  void declare_weighing(Options& options) {
    options.group("Weighing reads");
    options.integer("--min-mapq", weighing.min_mapping_quality, 0,
                    "Leave out reads below it (default 0)");
    options.integer("--min-base-quality", weighing.min_base_quality, 0,
                    "Leave out bases below it (default 1)");
    options.flag("--no-recalibration", trusts_qualities, "Take base qualities as they are");
    options.real("--heterozygosity", weighing.heterozygosity, 0,
                 "The chance of a SNP between two chromosomes (default 0.001)");
  }

  [[nodiscard]] call::Weighing chosen_weighing() const {
    call::Weighing chosen = weighing;
    chosen.recalibrates = !trusts_qualities;
    return chosen;
  }

  /// Collective.
  [[nodiscard]] std::vector<std::string> all_files(Cluster& cluster) const {
    std::vector<std::string> all = files;
    if (!list.empty())
      std::ranges::move(io::read_list_of_files(cluster, list), std::back_inserter(all));
    return all;
  }

  [[nodiscard]] static std::string title_of(std::span<const std::string> paths) {
    return paths.size() == 1 ? Run::title_of(paths[0]) : std::to_string(paths.size()) + " files";
  }

  std::vector<std::string> files;
  std::string list;
  call::Weighing weighing;
  bool trusts_qualities = false;
  CommonOptions common;
};
}  // namespace whorl::cli
