#include "whorl/io/alignments/bgzf_writer.hpp"

#include <fmt/format.h>
#include <htslib/bgzf.h>

#include <array>

#include "whorl/core/descriptor.hpp"
#include "whorl/core/scratch_file.hpp"
#include "whorl/core/text_bytes.hpp"

namespace whorl::io {
namespace {
void add_block(std::span<const std::byte> bytes, int level, Bytes& blocks) {
  std::array<std::byte, BGZF_MAX_BLOCK_SIZE> block;  // NOLINT(*-member-init)
  std::size_t size = block.size();
  if (bgzf_compress(block.data(), &size, bytes.data(), bytes.size(), level) != 0)
    throw Error("the records could not be compressed");
  blocks.insert(blocks.end(), block.data(), block.data() + size);
}
}  // namespace

bool needs_csi(const sequence::Records& contigs) {
  for (std::size_t contig = 0; contig < contigs.records(); ++contig) {
    if (contigs.range_of(contig).size() >= 1 << 29) return true;
  }
  return false;
}

Bytes bgzf_blocks(std::span<const std::byte> bytes, int level) {
  Bytes blocks;
  blocks.reserve(bytes.size() / 2);
  for (std::size_t done = 0; done < bytes.size(); done += BGZF_BLOCK_SIZE)
    add_block(bytes.subspan(done, std::min<std::size_t>(BGZF_BLOCK_SIZE, bytes.size() - done)),
              level, blocks);
  return blocks;
}

void BgzfWriter::require(bool succeeded) const {
  if (!succeeded)
    throw FileError(fmt::format("cannot write {}: {}", index_file_->path(), system_error_text()));
}

void BgzfWriter::begin_index(OutputFile& file, std::size_t contigs, int format, Bytes notes) {
  index_file_ = &file;
  index_.reset(hts_idx_init(static_cast<int>(contigs), format, written_ << 16, 14,
                            format == HTS_FMT_CSI ? 6 : 5),
               hts_idx_destroy);
  require(
      index_ != nullptr &&
      (notes.empty() || hts_idx_set_meta(index_.get(), notes.size(),
                                         reinterpret_cast<std::uint8_t*>(notes.data()), 1) == 0));
}

void BgzfWriter::write(std::span<const std::byte> blocks, std::span<const Record> records) {
  constexpr std::size_t place_of_size = 16;
  output_.write(as_text(blocks));
  std::size_t block = 0;
  std::size_t within = 0;
  for (const Record& record : records.first(has_index() ? records.size() : 0)) {
    for (within += record.bytes; within >= BGZF_BLOCK_SIZE; within -= BGZF_BLOCK_SIZE)
      block += from_bytes<std::uint16_t>(blocks.subspan(block + place_of_size)) + 1;
    const std::uint64_t end = &record == &records.back() ? (written_ + blocks.size()) << 16
                                                         : (written_ + block) << 16 | within;
    require(hts_idx_push(index_.get(), record.contig, record.begin, record.end, end,
                         record.is_mapped ? 1 : 0) == 0);
  }
  written_ += blocks.size();
}

void BgzfWriter::finish() {
  const std::uint64_t end = written_ << 16;
  Bytes end_mark;
  add_block({}, 1, end_mark);
  write(end_mark);
  if (!has_index()) return;
  const std::string path = path_of_descriptor(index_file_->descriptor());
  require(hts_idx_finish(index_.get(), end) == 0 &&
          hts_idx_save_as(index_.get(), "", path.c_str(), hts_idx_fmt(index_.get())) == 0);
}
}  // namespace whorl::io
