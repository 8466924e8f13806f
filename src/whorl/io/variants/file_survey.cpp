#include "whorl/io/variants/file_survey.hpp"

namespace whorl::io {
FileSurveyor::FileSurveyor(const Context& context, const call::Genome& genome,
                           const call::Windows& windows, const call::KnownSites& known,
                           bool recalibrates)
    : context_(context),
      genome_(genome),
      windows_(windows),
      known_(known),
      recalibrates_(recalibrates) {
  for (std::size_t contig = 0; contig < genome.contigs().records(); ++contig) {
    for (std::size_t start = 0; start < genome.length(contig); start += call::tile_bases) {
      std::vector<call::Stretch>& level = tiles_[call::level_of(contig, start)];
      if (level.empty() || level.back().contig != contig || level.back().bases.end != start)
        level.push_back({contig, {start, start}});
      level.back().bases.end += call::tile_bases;
    }
  }
}

bool FileSurveyor::advance(AlignmentReader& reader) const {
  // Half a survey must not be saved as a result.
  if (context_.is_asked_to_stop()) throw Error("the survey was stopped");
  return reader.next();
}

void FileSurveyor::count(const AlignmentFile& file, const AlignmentReader& reader, int level,
                         List<std::byte>& room, CountsBySample& counts) const {
  if (!is_readable(reader.record())) return;
  call::ErrorCounts& own = counts[reader.sample(file)];
  if (!own.wants(level)) return;
  room.shorten(0);
  reader.pack(file, genome_, room);
  call::for_each_read(std::span(room),
                      [&](const call::PackedRead& read) { own.add(read, genome_, known_); });
}

void FileSurveyor::read_whole(const AlignmentFile& file, AlignmentReader& reader,
                              FileSurvey& survey) const {
  List<std::byte> room{Memory()};
  const auto offset = [&] { return survey.offsets.empty() ? 0 : reader.offset(); };
  for (std::uint64_t start = offset(); advance(reader); start = offset()) {
    const call::Stretch read = reader.stretch(file);
    if (recalibrates_)
      count(file, reader, call::level_of(read.contig, read.bases.begin), room, survey.counts);
    const Range reached = start == 0 ? Range() : windows_.reached_by(read);
    for (std::size_t window = reached.begin; window < reached.end; ++window) {
      if (survey.offsets[window] == 0) survey.offsets[window] = start;
    }
  }
}

void FileSurveyor::read_tiles(const AlignmentFile& file, AlignmentReader& reader,
                              CountsBySample& counts) const {
  List<std::byte> room{Memory()};
  for (int level = call::top_level; level >= 0; --level) {
    if (std::ranges::none_of(file.samples,
                             [&](std::uint32_t sample) { return counts[sample].wants(level); }))
      return;
    for (const auto& [contig, bases] : tiles_[level]) {
      if (file.number_of(contig) < 0) continue;
      reader.narrow_to(file.number_of(contig), bases);
      while (advance(reader)) {
        if (bases.contains(reader.record().core.pos)) count(file, reader, level, room, counts);
      }
    }
  }
}

FileSurvey FileSurveyor::survey(const AlignmentFile& file, AlignmentReader& reader,
                                std::size_t threads) const {
  const bool is_bam = file.facts.kind == AlignmentFile::blocked_bam;
  FileSurvey survey{.offsets = std::vector<std::uint64_t>(is_bam ? windows_.size() : 0)};
  // Each tile costs a whole block of BAM, or a far larger slice of CRAM.
  const bool wants_index =
      !file.index_path.empty() && file.facts.bytes > std::size_t{is_bam ? 2U : 16U} << 20;
  survey.has_false_index = wants_index && !reader.use_index(file.index_path);
  if (!wants_index || survey.has_false_index) {
    reader.use_threads(threads);
    if (is_bam || recalibrates_) read_whole(file, reader, survey);
    return survey;
  }
  for (std::size_t window = 0; window < survey.offsets.size(); ++window) {
    const auto [contig, bases] = windows_.loaded(window);
    if (file.number_of(contig) >= 0)
      survey.offsets[window] = reader.offset_of(file.number_of(contig), bases);
  }
  if (recalibrates_) read_tiles(file, reader, survey.counts);
  return survey;
}
}  // namespace whorl::io
