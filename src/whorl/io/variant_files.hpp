#pragma once
#include "whorl/io/alignment_files.hpp"
#include "whorl/io/table_writer.hpp"
#include "whorl/sequence/call/call.hpp"
#include "whorl/sequence/maf/maf.hpp"

/// From reads to VCF or BCF, and from either to allele frequencies. Failures are InputErrors that
/// name the file.
namespace whorl::io {
/// What is looked at. With neither, everything; with both, what lies in both.
struct Regions {
  std::vector<std::string> named;  ///< Such as chr2 or chr2:1,000-2,000.
  std::string bed;
};

/// Collective. The paths in a text file, one on each line.
[[nodiscard]] std::vector<std::string> read_list_of_files(Cluster& cluster,
                                                          const std::string& path);

enum class VariantFormat : std::uint8_t { vcf, compressed_vcf, bcf };

/// By its `name`, which is vcf, vcf.gz or bcf, or if that is empty by the `path`'s extension.
/// Throws UsageError.
[[nodiscard]] VariantFormat variant_format(std::string_view name, const std::string& path);

struct CallJob {
  std::string reference;
  std::vector<std::string> alignments;  ///< Sorted BAM, CRAM or SAM. Or else there are `reads`.
  ReadFiles reads;
  // Only for reads.
  IndexOptions index;
  std::uint64_t seed = 0;
  bool marks_duplicates = false;

  std::string sample;  ///< If it is named, all reads are of that one.
  Regions regions;
  std::string known_sites;  ///< VCF or BCF.
  call::Options options;
  VariantFormat format = VariantFormat::vcf;
};

/// Throws UsageError if the parts of a job make no sense.
void check(const CallJob& job);

struct CallOutcome {
  /// The counts of --summary, by name.
  [[nodiscard]] std::vector<std::pair<std::string, std::uint64_t>> counts() const;

  call::Tally tally;
  std::size_t samples = 0;
  std::optional<align::Summary> aligned;
  std::uint64_t duplicates = 0;  ///< Fragments.
  std::uint64_t spilled_bytes = 0;
};

/// Collective: the root writes. A compressed file gets an index, if there is a function, which all
/// ranks call, to `open_beside`. The caller commits the files.
CallOutcome call_files(Context& context, const CallJob& job, OutputFile& output,
                       const std::function<OutputFile&(const std::string& path)>& open_beside = {});

struct FrequencyJob {
  std::vector<std::string> inputs;  ///< Sorted BAM, CRAM or SAM, or one VCF or BCF.
  Regions regions;
  maf::Options options;
  // Only for alignments.
  std::string reference;  ///< Only CRAM needs it.
  call::Weighing weighing;
  bool has_all_sites = false;
};

/// The table of whorl maf.
class FrequencyTable {
 public:
  void add(const maf::Rows& rows);
  /// Collective. Every rank gets the root's rows.
  void share(Cluster& cluster);
  /// They last until the table changes.
  [[nodiscard]] std::vector<Column> columns() const;

 private:
  std::array<std::vector<std::string>, 3> texts_;
  std::array<std::vector<std::int64_t>, 2> wholes_;
  std::array<std::vector<double>, 2> reals_;
};

/// The counts of --summary, by name.
[[nodiscard]] std::vector<std::pair<std::string, std::uint64_t>> counts_of(
    const maf::Summary& summary);

/// Collective. `take` gets the rows in order, on the root.
maf::Summary estimate_frequencies(Context& context, const FrequencyJob& job,
                                  const std::function<void(const maf::Rows&)>& take);
}  // namespace whorl::io
