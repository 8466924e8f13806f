#pragma once
#include "whorl/io/alignment_files.hpp"
#include "whorl/io/alignments/bam_record.hpp"
#include "whorl/io/alignments/bgzf_writer.hpp"

namespace whorl::io {
/// Level 6 would take half as long as aligning, to save a few percent.
constexpr int usual_compression = 2;

/// Takes BAM's records, and writes them in one of the formats. The header waits for the first, so a
/// run that fails at once prints nothing.
class RecordFile {
 public:
  struct Setting {
    const sequence::Nucleotides& reference;
    const AlignmentLayout& layout;
    OutputFile& output;
    OutputFile* index;  ///< Null unless it gets one.
  };

  RecordFile(const RecordFile&) = delete;
  RecordFile& operator=(const RecordFile&) = delete;
  virtual ~RecordFile() = default;

  /// On any rank and thread.
  [[nodiscard]] virtual Bytes encode(std::span<const std::byte> records) const = 0;
  /// On the root, like the next. Only an index needs the `records` too.
  void write(std::span<const std::byte> encoded, std::span<const std::byte> records) {
    if (!std::exchange(has_begun_, true)) begin();
    add(encoded, records);
  }
  void finish() {
    write({}, {});
    end();
  }

 protected:
  explicit RecordFile(const Setting& given);

  /// Throws Error, with the output's name, unless htslib `succeeded`.
  void require(bool succeeded) const;

  Setting setting;

 private:
  virtual void begin() = 0;
  virtual void add(std::span<const std::byte> encoded, std::span<const std::byte> records) = 0;
  virtual void end() {}

  bool has_begun_ = false;
};

[[nodiscard]] std::unique_ptr<RecordFile> make_record_file(const RecordFile::Setting& setting);
[[nodiscard]] std::unique_ptr<RecordFile> make_cram_file(const RecordFile::Setting& setting);

/// A record as htslib wants it.
class HtsRecord {
 public:
  /// It lasts until the next call.
  [[nodiscard]] const bam1_t* of(const BamRecord& record);

 private:
  bam1_t view_{};
  std::vector<std::uint8_t> data_;
};
}  // namespace whorl::io
