#pragma once
#include "whorl/sequence/align/align.hpp"
#include "whorl/storage/output_file.hpp"

/// From a FASTA reference and FASTQ reads to SAM, BAM or CRAM.
namespace whorl::io {
struct IndexOptions {
  /// By default, the reference's with .whorl-index added.
  std::string path;
  bool is_wide = false;  ///< As for align::build_index.
  /// Otherwise an index that can't be written is used from memory.
  bool must_be_saved = false;
};

struct OpenedIndex {
  align::Index index;
  std::string path;
  bool was_built = false;
};

/// Collective. Maps the index of a FASTA or .2bit file. It is first built if it is absent, damaged,
/// or of other bytes.
[[nodiscard]] OpenedIndex open_index(Context& context, const std::string& reference,
                                     const IndexOptions& given = {});

/// FASTQ or FASTA, plain, .gz or .zst. "-" is standard input.
struct ReadFiles {
  std::string first;
  std::string second;  ///< Empty, or their mates.
  bool is_interleaved = false;
  int quality_offset = 0;  ///< 33 or 64. With 0, the first reads tell.
};

enum class AlignmentFormat : std::uint8_t { sam, bam, cram };

/// By its `name`, or if that is empty by the `path`'s extension. Throws UsageError.
[[nodiscard]] AlignmentFormat alignment_format(std::string_view name, const std::string& path);

struct AlignmentLayout {
  AlignmentFormat format = AlignmentFormat::sam;
  std::optional<int> compression;  ///< Of BAM, from 0 to 9. By default 2.
  std::string read_group;          ///< A whole @RG line, in which \t may stand for a tab.
  bool is_sorted = false;
  bool marks_duplicates = false;
  bool clips_softly = false;           ///< Also in supplementary records.
  bool calls_parts_secondary = false;  ///< In place of supplementary.
  // For the header.
  std::string command_line;
  std::string reference_path;
};

struct AlignJob {
  ReadFiles reads;
  align::Options options;  ///< The files tell whether it `is_paired`.
  AlignmentLayout layout;
  /// Otherwise it ends when a reader of standard output has had enough.
  bool needs_all_reads = true;
};

/// Throws UsageError if the parts of a job make no sense, and InputError if its reads are not
/// there.
void check(const AlignJob& job);

/// Where the index of a sorted BAM or CRAM file goes. Empty if it gets none.
[[nodiscard]] std::string path_of_sorted_index(const AlignJob& job, const align::Index& index,
                                               const std::string& output);

struct AlignOutcome {
  /// The counts of --summary, by name.
  [[nodiscard]] std::vector<std::pair<std::string, std::uint64_t>> counts() const;
  /// Its other figures, which only pairs have.
  [[nodiscard]] std::vector<std::pair<std::string, double>> insert_sizes() const;

  align::Summary summary;
  std::uint64_t duplicates = 0;  ///< Reads.
};

/// Collective: the root reads and writes. The caller commits the files. Throws InputError with the
/// file, the record's number and the read's name.
AlignOutcome align_files(Context& context, const align::Index& index, const AlignJob& job,
                         OutputFile& output, OutputFile* sorted_index = nullptr);
}  // namespace whorl::io
