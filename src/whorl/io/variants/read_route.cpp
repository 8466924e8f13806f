#include "whorl/io/variants/read_route.hpp"

#include "whorl/io/alignments/read_source.hpp"
#include "whorl/io/alignments/record_file.hpp"
#include "whorl/io/alignments/record_maker.hpp"
#include "whorl/io/variants/alignment_file.hpp"

namespace whorl::io {
namespace {
/// How many fragments the `records` have, their claims, and their packed reads.
Bytes packed_from(std::span<const std::byte> records, const call::Genome& genome,
                  bool makes_claims) {
  List<std::byte> packed{Memory()};
  packed.extend(records.size());
  packed.shorten(0);
  std::vector<PlacedClaim> claims;
  std::uint64_t fragments = 0;
  HtsRecord view;
  for_each_fragment(records, [&](std::span<const BamRecord> fragment) {
    if (makes_claims) add_claims(fragment, fragments, claims);
    for (const BamRecord& record : fragment)
      pack_record(*view.of(record),
                  {.fragment = fragments, .contig = static_cast<std::uint32_t>(record.head.contig)},
                  genome, packed);
    ++fragments;
  });
  ByteWriter writer;
  writer.write(fragments);
  writer.write(claims);
  writer.write(packed.size());
  writer.append(packed);
  return writer.take();
}
}  // namespace

call::Recalibration align_into(Partitions& partitions, Context& context, const align::Index& index,
                               const CallJob& job, const call::KnownSites& known,
                               const Checkpoint::Facts& facts, CallOutcome& outcome) {
  Cluster& cluster = context.cluster();
  const call::Genome genome(index.reference());
  const call::Weighing& weighing = job.options.weighing;
  const align::Options options{.is_paired = job.reads.is_interleaved || !job.reads.second.empty(),
                               .seed = job.seed};
  std::unique_ptr<ReadSource> source;
  cluster.together([&] {
    if (cluster.is_root()) source = std::make_unique<ReadSource>(context, job.reads);
  });
  const AlignmentLayout layout;
  const RecordMaker maker(index.reference(), layout, options.is_paired);
  call::ErrorCounts counts;
  std::uint64_t fragments = 0;
  const auto take = [&](std::span<const std::byte> batch) {
    ByteReader reader(batch);
    const std::uint64_t first = std::exchange(fragments, fragments + reader.read<std::uint64_t>());
    for (PlacedClaim& one : reader.read<std::vector<PlacedClaim>>()) {
      one.claim.fragment += first;
      partitions.send(one);
    }
    auto packed = reader.read<Bytes>();
    call::for_each_read(std::span(packed), [&](call::PackedRead& read) {
      read.fragment += first;
      if (weighing.recalibrates) counts.add(read, genome, known);
      partitions.send(read);
    });
  };
  outcome.aligned = align::run(
      context, index, options,
      {.read = [&] { return source->next(); },
       .encode =
           [&](const align::Reads& reads, const align::Alignments& alignments) {
             return packed_from(maker.make(reads, alignments), genome, job.marks_duplicates);
           },
       .take = take,
       .encoding = job.marks_duplicates ? "packed reads with claims" : "packed reads",
       .share_read = [&] { return source ? source->share_read() : 0; },
       .meet = [&] { partitions.deliver(); },
       .facts = facts});
  cluster.broadcast(fragments);
  if (job.marks_duplicates) outcome.duplicates = partitions.drop_duplicates(fragments);
  call::Recalibration recalibration(counts, weighing.heterozygosity);
  cluster.broadcast(recalibration);
  return recalibration;
}
}  // namespace whorl::io
