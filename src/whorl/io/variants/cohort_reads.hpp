#pragma once
#include "whorl/io/alignments/reference_copy.hpp"
#include "whorl/io/variants/cohort.hpp"
#include "whorl/io/variants/file_survey.hpp"
#include "whorl/io/variants/partitions.hpp"
#include "whorl/sequence/call/pile.hpp"

namespace whorl::io {
/// Gives the reads of a Cohort by window. A BAM is opened anew for each, at an offset that its
/// survey found, so any number of them take one descriptor a thread. A few CRAMs with indexes stay
/// open. All else is read once, into Partitions.
class CohortReads {
 public:
  /// Collective. It identifies the checkpoint, by the files and the other `facts`.
  CohortReads(Context& context, Cohort& cohort, const call::Windows& windows,
              const call::Weighing& weighing, const call::KnownSites& known,
              Checkpoint::Facts facts);

  [[nodiscard]] call::Source source();
  [[nodiscard]] std::uint64_t spilled_bytes() const { return partitions_.spilled_bytes(); }

 private:
  enum class Route : std::uint8_t { by_offset, by_index, by_partitions };

  void find_cram_reference();
  [[nodiscard]] AlignmentReader open(const AlignmentFile& file) const;
  /// Collective. Returns a checksum on the root.
  std::uint64_t stream(std::size_t number, const call::KnownSites& known);
  void survey(const call::KnownSites& known);
  void load(std::size_t window, std::size_t thread, List<std::byte>& packed);

  Context& context_;
  Cohort& cohort_;
  const call::Windows& windows_;
  call::Weighing weighing_;
  std::optional<ReferenceCopy> reference_copy_;
  std::string cram_reference_;
  std::vector<Route> routes_;
  CountsBySample counts_;
  std::vector<call::Recalibration> recalibrations_;
  Buffer<std::uint64_t> offsets_;  ///< For each file, of each window.
  Partitions partitions_;
  std::vector<std::map<std::size_t, AlignmentReader>> open_;  ///< For each thread.
};
}  // namespace whorl::io
