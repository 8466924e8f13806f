#pragma once
#include "whorl/io/variants/alignment_file.hpp"
#include "whorl/sequence/call/recalibration.hpp"

namespace whorl::io {
using CountsBySample = std::map<std::uint32_t, call::ErrorCounts>;

/// What must be known of a file before its windows are loaded.
struct FileSurvey {
  void write(ByteWriter& writer) const {
    writer.write(counts);
    writer.write(settled);
    writer.write(offsets);
    writer.write(has_false_index);
  }
  [[nodiscard]] static FileSurvey read(ByteReader& reader) {
    return {reader.read<CountsBySample>(), reader.read<decltype(settled)>(),
            reader.read<std::vector<std::uint64_t>>(), reader.read<bool>()};
  }

  CountsBySample counts;
  /// In place of their counts, for the samples that have no other file.
  std::map<std::uint32_t, call::Recalibration> settled;
  /// In a blocked BAM, where each window's reads begin, or 0 if it has none.
  std::vector<std::uint64_t> offsets;
  bool has_false_index = false;
};

/// With an index it reads only the tiles that recalibration needs, and otherwise the whole file.
class FileSurveyor {
 public:
  FileSurveyor(const Context& context, const call::Genome& genome, const call::Windows& windows,
               const call::KnownSites& known, bool recalibrates);

  /// Any thread may call it. It throws if the run is asked to stop.
  [[nodiscard]] FileSurvey survey(const AlignmentFile& file, AlignmentReader& reader,
                                  std::size_t threads) const;

 private:
  [[nodiscard]] bool advance(AlignmentReader& reader) const;
  void count(const AlignmentFile& file, const AlignmentReader& reader, int level,
             List<std::byte>& room, CountsBySample& counts) const;
  void read_whole(const AlignmentFile& file, AlignmentReader& reader, FileSurvey& survey) const;
  void read_tiles(const AlignmentFile& file, AlignmentReader& reader, CountsBySample& counts) const;

  const Context& context_;
  const call::Genome& genome_;
  const call::Windows& windows_;
  const call::KnownSites& known_;
  bool recalibrates_;
  std::array<std::vector<call::Stretch>, call::top_level + 1> tiles_;
};
}  // namespace whorl::io
