#include "whorl/io/alignment_files.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "whorl/core/words.hpp"
#include "whorl/io/alignments/read_source.hpp"
#include "whorl/io/alignments/record_file.hpp"
#include "whorl/io/alignments/record_maker.hpp"
#include "whorl/io/alignments/sam_header.hpp"
#include "whorl/io/alignments/second_pass.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::io {
namespace {
const std::vector<std::string> format_names{"sam", "bam", "cram"};

std::string encoding_of(const AlignmentLayout& layout, bool is_final) {
  const std::string group = read_group_id(layout.read_group);
  return fmt::format(
      "{}{}{}{}",
      !is_final || layout.format == AlignmentFormat::cram ? "plain records"
      : layout.format == AlignmentFormat::sam
          ? "SAM"
          : fmt::format("BAM at level {}", layout.compression.value_or(usual_compression)),
      group.empty() ? "" : " of the read group " + group,
      layout.clips_softly ? " with soft clips" : "",
      layout.calls_parts_secondary ? " with secondary parts" : "");
}

/// Aligning holds the reads that told the insert size, and some batches for each thread.
std::size_t bytes_left_by_aligning(const Context& context) {
  const std::size_t threads = context.threads().count();
  const std::size_t needed = (32 + 22 * threads) << 20;
  const std::size_t free = context.memory().free_bytes();
  if (needed > free)
    context.observer().warning(fmt::format(
        "aligning on {} may take about {} MiB more than --memory allows; each thread takes 28",
        counted(threads, "thread"), (needed - free + (1 << 20) - 1) >> 20));
  return free - std::min(free, needed);
}
}  // namespace

AlignmentFormat alignment_format(std::string_view name, const std::string& path) {
  if (!name.empty()) return static_cast<AlignmentFormat>(place_among(format_names, name, "format"));
  const std::string ending = ascii_lower(std::filesystem::path(path).extension().native());
  if (ending.empty()) return AlignmentFormat::sam;
  const auto found = std::ranges::find(format_names, ending.substr(1));
  if (found == format_names.end())
    throw UsageError(
        fmt::format("{} must end in .sam, .bam or .cram, unless a format is named", path));
  return static_cast<AlignmentFormat>(found - format_names.begin());
}

void check(const AlignJob& job) {
  const ReadFiles& reads = job.reads;
  if (reads.is_interleaved && !reads.second.empty())
    throw UsageError("interleaved mates are in one file, and two were given");
  if (reads.first == reads.second || are_one_file(reads.first, reads.second))
    throw UsageError("the reads and their mates are the same file");
  if (reads.quality_offset != 0 && reads.quality_offset != 33 && reads.quality_offset != 64)
    throw UsageError("the offset of qualities is 33 or 64");
  if (job.options.insert_sizes && !reads.is_interleaved && reads.second.empty())
    throw UsageError("an insert size is for pairs, and these are single reads");
  if (const auto level = job.layout.compression;
      level && (*level < 0 || *level > 9 || job.layout.format != AlignmentFormat::bam))
    throw UsageError("a level of compression is for BAM, and from 0 to 9");
  std::ignore = read_group_id(job.layout.read_group);
  for (const std::string& path : {reads.first, reads.second}) {
    if (!names_a_descriptor(path) && !is_url(path) && access(path.c_str(), R_OK) != 0)
      throw InputError(fmt::format("{}: cannot open it: {}", path, system_error_text()));
  }
}

std::string path_of_sorted_index(const AlignJob& job, const align::Index& index,
                                 const std::string& output) {
  if (!job.layout.is_sorted || job.layout.format == AlignmentFormat::sam ||
      InputFile::is_pipe(output))
    return "";
  return output + (job.layout.format == AlignmentFormat::cram ? ".crai"
                   : needs_csi(index.reference())             ? ".csi"
                                                              : ".bai");
}

std::vector<std::pair<std::string, std::uint64_t>> AlignOutcome::counts() const {
  const align::Tally& tally = summary.tally;
  return {{"reads", tally.reads},
          {"mapped", tally.mapped},
          {"mapq_30", tally.confident()},
          {"properly_paired", tally.proper},
          {"supplementary", tally.supplementary},
          {"duplicates", duplicates},
          {"rescued", tally.rescued},
          {"dynamic_programming", tally.refined}};
}

std::vector<std::pair<std::string, double>> AlignOutcome::insert_sizes() const {
  const align::InsertSizes& sizes = summary.insert_sizes;
  if (sizes.longest == 0) return {};
  return {{"insert_size_mean", sizes.mean}, {"insert_size_deviation", sizes.deviation}};
}

AlignOutcome align_files(Context& context, const align::Index& index, const AlignJob& job,
                         OutputFile& output, OutputFile* sorted_index) {
  Cluster& cluster = context.cluster();
  const AlignmentLayout& layout = job.layout;
  align::Options options = job.options;
  options.is_paired = job.reads.is_interleaved || !job.reads.second.empty();
  std::unique_ptr<RecordFile> file;
  std::unique_ptr<ReadSource> source;
  cluster.together([&] {
    if (cluster.is_root()) {
      check(job);
      source = std::make_unique<ReadSource>(context, job.reads);
    }
    file = make_record_file({index.reference(), layout, output, sorted_index});
  });
  const bool is_final = !layout.is_sorted && !layout.marks_duplicates;
  const RecordMaker maker(index.reference(), layout, options.is_paired);
  SecondPass second_pass(context, layout, bytes_left_by_aligning(context));
  AlignOutcome outcome{align::run(
      context, index, options,
      {.read =
           [&] {
             return !job.needs_all_reads && output.reader_left() ? std::nullopt : source->next();
           },
       .encode =
           [&](const align::Reads& reads, const align::Alignments& alignments) {
             Bytes records = maker.make(reads, alignments);
             if (is_final) return file->encode(records);
             return records;
           },
       .take =
           [&](std::span<const std::byte> bytes) {
             is_final ? file->write(bytes, {}) : second_pass.add(bytes);
           },
       .encoding = encoding_of(layout, is_final),
       .share_read = [&] { return source ? source->share_read() : 0; }})};
  cluster.together([&] {
    if (!cluster.is_root()) return;
    if (!is_final) outcome.duplicates = second_pass.write(*file);
    if (!context.is_asked_to_stop()) file->finish();
  });
  context.stop_if_asked();
  cluster.broadcast(outcome.duplicates);
  return outcome;
}
}  // namespace whorl::io
