#pragma once
#include <htslib/sam.h>

#include <map>

#include "whorl/io/variants/hts_input.hpp"
#include "whorl/io/variants/regions.hpp"
#include "whorl/sequence/call/packed_read.hpp"

namespace whorl::io {
/// What all ranks know of a file of aligned reads.
struct AlignmentFile {
  enum Kind : std::uint8_t { blocked_bam, cram, other };

  /// Among the file's own, or −1.
  [[nodiscard]] int number_of(std::size_t contig) const;
  void write(ByteWriter& writer) const;
  [[nodiscard]] static AlignmentFile read(ByteReader& reader);

  std::string path;
  std::string index_path;
  struct {
    Kind kind = other;
    bool is_pipe = false;
    std::size_t bytes = 0;
    int contigs = 0;
  } facts;
  /// The genome's number of each of its contigs, and the reverse. Empty if they are the same.
  std::vector<int> to_genome;
  std::vector<int> from_genome;
  std::vector<std::uint32_t> samples;
  std::map<std::string, std::uint32_t> sample_of_group;  ///< Only if it has several.
};

/// Unless it is unmapped, secondary, or failed a check.
[[nodiscard]] inline bool is_readable(const bam1_t& record) {
  const bam1_core_t& core = record.core;
  return (core.flag & (BAM_FUNMAP | BAM_FSECONDARY | BAM_FQCFAIL)) == 0 && core.pos >= 0 &&
         core.pos <= INT32_MAX;
}

/// Appends a record, if it is readable.
void pack_record(const bam1_t& record, call::PackedRead head, const call::Genome& genome,
                 List<std::byte>& packed);

/// Goes through some of a file's records. Failures are InputErrors, without the file's name.
class AlignmentReader {
 public:
  /// Reads the header.
  explicit AlignmentReader(HtsInput input);
  /// Of a blocked BAM, from a virtual offset.
  AlignmentReader(const AlignmentFile& file, std::uint64_t offset);

  /// The names and lengths of its contigs.
  [[nodiscard]] sequence::Records contigs() const;
  /// Without its samples. Its contigs must be among the genome's.
  [[nodiscard]] AlignmentFile describe(const call::Genome& genome, const ContigNames& names) const;
  /// The ID of each read group, and its sample's name, which may be empty.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> read_groups() const;

  /// For CRAM: `path` is FASTA with an index beside it that has all the file's contigs.
  void use_reference(const std::string& path);
  void use_threads(std::size_t threads);
  /// Returns false, and goes back to the start, if the index is damaged or of other bytes.
  [[nodiscard]] bool use_index(const std::string& path);
  /// By the index, where a BAM's first record that may reach into `bases` is, or 0.
  [[nodiscard]] std::uint64_t offset_of(int contig, Range bases) const;
  /// By the index, goes on with only those.
  void narrow_to(int contig, Range bases);

  [[nodiscard]] std::uint64_t offset() const;
  /// Moves on to the next record that has a place, and checks their order.
  [[nodiscard]] bool next();
  [[nodiscard]] const bam1_t& record() const { return *record_; }
  /// Where that is in the genome.
  [[nodiscard]] call::Stretch stretch(const AlignmentFile& file) const;
  [[nodiscard]] std::uint32_t sample(const AlignmentFile& file) const;
  void pack(const AlignmentFile& file, const call::Genome& genome, List<std::byte>& packed) const;

 private:
  [[nodiscard]] int read_record();
  [[nodiscard]] std::string read_name() const;

  AlignmentFile described_;
  std::shared_ptr<htsFile> file_;
  std::shared_ptr<BGZF> blocks_;  ///< In place of the file.
  std::shared_ptr<sam_hdr_t> header_;
  std::shared_ptr<hts_idx_t> index_;
  std::shared_ptr<hts_itr_t> query_;
  std::shared_ptr<bam1_t> record_{bam_init1(), bam_destroy1};
  std::pair<std::uint32_t, std::int64_t> last_place_{0, -1};
};
}  // namespace whorl::io
