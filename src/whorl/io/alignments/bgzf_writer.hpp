#pragma once
#include <htslib/hts.h>

#include "whorl/sequence/records.hpp"
#include "whorl/storage/output_file.hpp"

namespace whorl::io {
/// Whether a contig is too long for a .bai or a .tbi.
[[nodiscard]] bool needs_csi(const sequence::Records& contigs);

/// Any thread may call it.
[[nodiscard]] Bytes bgzf_blocks(std::span<const std::byte> bytes, int level);

/// Joins such blocks into a file, and indexes the records in them.
class BgzfWriter {
 public:
  struct Record {
    std::int32_t contig = 0;
    bool is_mapped = true;
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::size_t bytes = 0;
  };

  explicit BgzfWriter(OutputFile& output) : output_(output) {}

  /// After the header. `format` is htslib's, and `notes` are what tabix needs.
  void begin_index(OutputFile& file, std::size_t contigs, int format, Bytes notes = {});
  [[nodiscard]] bool has_index() const { return index_ != nullptr; }
  /// What one call of bgzf_blocks made. An index needs all its `records`.
  void write(std::span<const std::byte> blocks, std::span<const Record> records = {});
  void finish();

 private:
  void require(bool succeeded) const;

  OutputFile& output_;
  OutputFile* index_file_ = nullptr;
  std::shared_ptr<hts_idx_t> index_;
  std::uint64_t written_ = 0;
};
}  // namespace whorl::io
