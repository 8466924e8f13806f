#include "whorl/io/variants/cohort_reads.hpp"

#include <fmt/format.h>
#include <htslib/faidx.h>

#include <filesystem>

#include "whorl/core/hash.hpp"
#include "whorl/runtime/tasks.hpp"

namespace whorl::io {
namespace {
constexpr std::ptrdiff_t most_open_crams = 8;

bool is_cram(const AlignmentFile& file) { return file.facts.kind == AlignmentFile::cram; }

/// Otherwise htslib would turn to the network for what the index lacks.
bool has_whole_index(const std::string& path, const call::Genome& genome) {
  const std::shared_ptr<faidx_t> index(fai_load3(path.c_str(), nullptr, nullptr, 0), fai_destroy);
  for (std::size_t contig = 0; index != nullptr && contig < genome.contigs().records(); ++contig) {
    const std::string name(genome.contigs().id(contig));
    if (std::cmp_not_equal(faidx_seq_len(index.get(), name.c_str()), genome.length(contig)))
      return false;
  }
  return index != nullptr;
}

/// For each contig, from the first base that is needed to the last.
std::vector<call::Stretch> spans_of(const call::Windows& windows) {
  std::vector<call::Stretch> spans;
  for (std::size_t window = 0; window < windows.size(); ++window) {
    const call::Stretch loaded = windows.loaded(window);
    if (spans.empty() || spans.back().contig != loaded.contig) spans.push_back(loaded);
    spans.back().bases.end = loaded.bases.end;
  }
  return spans;
}

/// An index of CRAM can't be checked against its file, so one that is older is not used.
bool has_current_index(const AlignmentFile& file) {
  using namespace std::chrono_literals;
  return !file.index_path.empty() && std::filesystem::last_write_time(file.index_path) + 2s >=
                                         std::filesystem::last_write_time(file.path);
}
}  // namespace

CohortReads::CohortReads(Context& context, Cohort& cohort, const call::Windows& windows,
                         const call::Weighing& weighing, const call::KnownSites& known,
                         Checkpoint::Facts facts)
    : context_(context),
      cohort_(cohort),
      windows_(windows),
      weighing_(weighing),
      recalibrations_(cohort.samples.size()),
      partitions_(context, windows),
      open_(context.threads().count()) {
  Cluster& cluster = context.cluster();
  weighing_.recalibrates = weighing.recalibrates && cohort.genome.bases() != nullptr;
  const auto crams = std::ranges::count_if(cohort.files, is_cram);
  Hasher hasher;
  cluster.together([&] {
    if (crams > 0) find_cram_reference();
    for (AlignmentFile& file : cohort.files) {
      if (is_cram(file) && !has_current_index(file)) file.index_path.clear();
      routes_.push_back(file.facts.is_pipe                              ? Route::by_partitions
                        : file.facts.kind == AlignmentFile::blocked_bam ? Route::by_offset
                        : !file.index_path.empty() && crams <= most_open_crams
                            ? Route::by_index
                            : Route::by_partitions);
      if (cluster.is_root() && context.checkpoint().is_on())
        hasher.add(to_bytes(sum_of_ends(file.path)));
    }
  });
  cluster.broadcast(routes_);
  for (std::size_t file = 0; file < routes_.size(); ++file) {
    if (routes_[file] == Route::by_partitions) hasher.add(to_bytes(stream(file, known)));
  }
  std::uint64_t sum = hasher.value();
  cluster.broadcast(sum);
  facts["the checksum of the alignments"] = fmt::format("{:016x}", sum);
  context.checkpoint().identify(facts, true);
  survey(known);
}

void CohortReads::find_cram_reference() {
  const std::string path = std::filesystem::absolute(cohort_.reference_path);
  cram_reference_ = has_whole_index(path, cohort_.genome)
                        ? path
                        : reference_copy_.emplace(*cohort_.genome.bases()).path();
}

AlignmentReader CohortReads::open(const AlignmentFile& file) const {
  AlignmentReader reader{HtsInput(file.path)};
  reader.use_reference(cram_reference_);
  return reader;
}

std::uint64_t CohortReads::stream(std::size_t number, const call::KnownSites& known) {
  Cluster& cluster = context_.cluster();
  const AlignmentFile& file = cohort_.files[number];
  std::optional<AlignmentReader> reader;
  std::vector<call::Stretch> spans;
  const auto next_span = [&] {
    std::erase_if(spans,
                  [&](const call::Stretch& span) { return file.number_of(span.contig) < 0; });
    if (spans.empty()) return false;
    reader->narrow_to(file.number_of(spans.back().contig), spans.back().bases);
    spans.pop_back();
    return true;
  };
  List<std::byte> packed{Memory()};
  Hasher hasher;
  std::size_t reads = 0;
  const auto read_some = [&] {
    if (!reader) {
      reader = file.facts.is_pipe ? cohort_.open.at(number) : open(file);
      if (file.facts.is_pipe) reader->use_reference(cram_reference_);
      if (!file.index_path.empty() && reader->use_index(file.index_path))
        spans = spans_of(windows_);
      if (!next_span()) reader->use_threads(context_.threads().count());
    }
    bool has_more = true;
    packed.shorten(0);
    for (std::size_t batch = 0; batch < 4096 && has_more; ++batch) {
      if (reader->next())
        reader->pack(file, cohort_.genome, packed);
      else
        has_more = next_span();
    }
    hasher.add(packed);
    call::for_each_read(std::span(packed), [&](const call::PackedRead& read) {
      if (file.facts.is_pipe && weighing_.recalibrates)
        counts_[read.sample].add(read, cohort_.genome, known);
      partitions_.send(read);
      ++reads;
    });
    return has_more;
  };
  for (bool has_more = true; has_more; cluster.broadcast(has_more)) {
    cluster.together([&] {
      if (cluster.is_root()) has_more = in_file(file.path, read_some);
    });
    partitions_.deliver();
    context_.report({"reading", "reads", static_cast<double>(reads)});
    context_.stop_if_asked();
  }
  return hasher.value();
}

void CohortReads::survey(const call::KnownSites& known) {
  Cluster& cluster = context_.cluster();
  const std::span files = cohort_.files;
  const FileSurveyor surveyor(context_, cohort_.genome, windows_, known, weighing_.recalibrates);
  cluster.together(
      [&] { offsets_ = Buffer<std::uint64_t>(files.size() * windows_.size(), context_.memory()); });
  std::vector<std::size_t> files_of(recalibrations_.size());
  for (const AlignmentFile& file : files) {
    for (const std::uint32_t sample : file.samples) ++files_of[sample];
  }
  std::vector files_left = files_of;
  const auto work = [&](std::size_t number, std::size_t /*thread*/) {
    const AlignmentFile& file = files[number];
    if (file.facts.is_pipe) return to_bytes(FileSurvey());
    return in_file(file.path, [&] {
      AlignmentReader reader = open(file);
      FileSurvey found = surveyor.survey(file, reader, context_.threads().count() / files.size());
      for (const std::uint32_t sample : file.samples) {
        if (files_of[sample] > 1) continue;
        found.settled.emplace(sample,
                              call::Recalibration(found.counts[sample], weighing_.heterozygosity));
        found.counts.erase(sample);
      }
      return to_bytes(found);
    });
  };
  const auto take = [&](std::size_t file, std::span<const std::byte> result) {
    const auto found = from_bytes<FileSurvey>(result);
    if (found.has_false_index)
      context_.observer().note(
          fmt::format("{} is not the index of {} as that now is, and is not used",
                      files[file].index_path, files[file].path));
    std::ranges::copy(found.offsets, offsets_.data() + file * windows_.size());
    for (const auto& [sample, counts] : found.counts) counts_[sample].add(counts);
    for (const std::uint32_t sample : files[file].samples) {
      if (--files_left[sample] > 0) continue;
      recalibrations_[sample] =
          found.settled.contains(sample)
              ? found.settled.at(sample)
              : call::Recalibration(counts_[sample], weighing_.heterozygosity);
      counts_.erase(sample);
    }
    context_.memory().relax();
  };
  run_tasks(context_, {.count = files.size(), .work = work, .take = take, .phase = "surveying"});
  cluster.broadcast(recalibrations_);
  share_from_root(context_, std::span(offsets_));
}

void CohortReads::load(std::size_t window, std::size_t thread, List<std::byte>& packed) {
  const call::Stretch loaded = windows_.loaded(window);
  const auto end = static_cast<std::int64_t>(loaded.bases.end);
  const auto take_all = [&](const AlignmentFile& file, AlignmentReader& reader) {
    const std::pair stop(file.number_of(loaded.contig), end);
    for (std::size_t reads = 1;
         reader.next() && std::pair(reader.record().core.tid, reader.record().core.pos) < stop;
         ++reads) {
      const call::Stretch read = reader.stretch(file);
      if (read.contig == loaded.contig && read.bases.end > loaded.bases.begin)
        reader.pack(file, cohort_.genome, packed);
      if (reads % 2048 == 0) context_.memory().relax();
    }
    context_.memory().relax();
  };
  for (std::size_t number = 0; number < routes_.size(); ++number) {
    const AlignmentFile& file = cohort_.files[number];
    in_file(file.path, [&] {
      if (const std::uint64_t offset = offsets_[number * windows_.size() + window]; offset != 0) {
        AlignmentReader reader(file, offset);
        take_all(file, reader);
      } else if (routes_[number] == Route::by_index && file.number_of(loaded.contig) >= 0) {
        auto& own = open_[thread];
        if (!own.contains(number) &&
            !own.emplace(number, open(file)).first->second.use_index(file.index_path))
          throw InputError("its index is damaged");
        own.at(number).narrow_to(file.number_of(loaded.contig), loaded.bases);
        take_all(file, own.at(number));
      }
    });
  }
}

call::Source CohortReads::source() {
  const bool is_divided = std::ranges::count(routes_, Route::by_partitions) > 0;
  return {cohort_.genome, windows_, recalibrations_,
          [this, is_divided](std::size_t window, std::size_t thread, List<std::byte>& packed) {
            if (is_divided) partitions_.load(window, packed);
            load(window, thread, packed);
          },
          is_divided};
}
}  // namespace whorl::io
