#pragma once
#include <fmt/format.h>

#include "whorl/core/hash.hpp"
#include "whorl/io/variants/regions.hpp"
#include "whorl/sequence/fingerprint.hpp"

/// What the runs of call and maf on reads have in common.
namespace whorl::io {
template <class T>
[[nodiscard]] std::string checksum_text(std::span<const T> items) {
  return fmt::format("{:016x}", hash_of(std::as_bytes(items)));
}

/// Collective.
[[nodiscard]] inline call::Windows windows_of(Cluster& cluster, const Regions& regions,
                                              const call::Genome& genome, ContigNames& names,
                                              std::size_t samples) {
  std::vector<std::vector<call::Stretch>> found;
  cluster.together([&] {
    if (!cluster.is_root()) return;
    if (auto stretches = stretches_of(regions, names, &genome))
      found.push_back(std::move(*stretches));
  });
  cluster.broadcast(found);
  return {genome, samples, found.empty() ? std::nullopt : std::optional(found.front())};
}

/// For a checkpoint, if there is one.
[[nodiscard]] inline Checkpoint::Facts facts_of(Context& context, const call::Genome& genome,
                                                const call::Windows& windows,
                                                const call::Weighing& weighing) {
  if (!context.checkpoint().is_on()) return {};
  std::string names;
  for (std::size_t contig = 0; contig < genome.contigs().records(); ++contig)
    names.append(genome.contigs().id(contig)) += ' ';
  return {
      {"the reference", genome.bases() != nullptr ? fingerprint(context, *genome.bases()) : "none"},
      {"the checksum of its names", checksum_text<char>(names)},
      {"the checksum of the regions", checksum_text(windows.targets())},
      {"the least mapping quality", std::to_string(weighing.min_mapping_quality)},
      {"the least base quality", std::to_string(weighing.min_base_quality)},
      {"recalibration", weighing.recalibrates ? "on" : "off"},
      {"the heterozygosity", fmt::to_string(weighing.heterozygosity)}};
}
}  // namespace whorl::io
