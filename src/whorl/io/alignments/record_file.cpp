#include "whorl/io/alignments/record_file.hpp"

#include <fmt/format.h>
#include <htslib/bgzf.h>

#include "whorl/core/descriptor.hpp"
#include "whorl/io/alignments/sam_header.hpp"

namespace whorl::io {
namespace {
std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

class SamFile final : public RecordFile {
 public:
  explicit SamFile(const Setting& given)
      : RecordFile(given),
        text_(sam_header(setting.reference, setting.layout)),
        header_(sam_hdr_parse(text_.size(), text_.c_str()), sam_hdr_destroy) {
    require(header_ != nullptr);
  }

  [[nodiscard]] Bytes encode(std::span<const std::byte> records) const override {
    Bytes lines;
    lines.reserve(records.size() * 3 / 2);
    kstring_t line = KS_INITIALIZE;
    const std::unique_ptr<kstring_t, decltype(&ks_free)> owner(&line, ks_free);
    HtsRecord view;
    for_each_record(records, [&](const BamRecord& record) {
      require(sam_format1(header_.get(), view.of(record), &line) >= 0 && kputc('\n', &line) >= 0);
      const auto bytes = std::as_bytes(std::span(line.s, line.l));
      lines.insert(lines.end(), bytes.begin(), bytes.end());
    });
    return lines;
  }

 private:
  void begin() override { setting.output.write(text_); }
  void add(std::span<const std::byte> encoded, std::span<const std::byte> /*records*/) override {
    setting.output.write(as_text(encoded));
  }

  std::string text_;
  std::shared_ptr<sam_hdr_t> header_;
};

class BamFile final : public RecordFile {
 public:
  explicit BamFile(const Setting& given) : RecordFile(given) {}

  [[nodiscard]] Bytes encode(std::span<const std::byte> records) const override {
    Bytes blocks;
    blocks.reserve(records.size() / 2);
    for (std::size_t done = 0; done < records.size(); done += BGZF_BLOCK_SIZE)
      compress(records.subspan(done, std::min<std::size_t>(BGZF_BLOCK_SIZE, records.size() - done)),
               blocks);
    return blocks;
  }

 private:
  void compress(std::span<const std::byte> bytes, Bytes& blocks) const {
    std::array<std::byte, BGZF_MAX_BLOCK_SIZE> block;  // NOLINT(*-member-init)
    std::size_t size = block.size();
    require(bgzf_compress(block.data(), &size, bytes.data(), bytes.size(),
                          setting.layout.compression.value_or(usual_compression)) == 0);
    blocks.insert(blocks.end(), block.data(), block.data() + size);
  }

  void begin() override {
    const sequence::Records& contigs = setting.reference;
    ByteWriter writer;
    const auto put_text = [&](const std::string& text, std::size_t bytes) {
      writer.write(static_cast<std::uint32_t>(bytes));
      writer.append(std::as_bytes(std::span(text.c_str(), bytes)));
    };
    writer.write(std::array{'B', 'A', 'M', '\1'});
    const std::string text = sam_header(contigs, setting.layout);
    put_text(text, text.size());
    writer.write(static_cast<std::uint32_t>(contigs.records()));
    for (std::size_t contig = 0; contig < contigs.records(); ++contig) {
      put_text(std::string(contigs.id(contig)), contigs.id(contig).size() + 1);
      writer.write(static_cast<std::uint32_t>(contigs.range_of(contig).size()));
    }
    add(encode(writer.take()), {});
    if (setting.index == nullptr) return;
    index_.reset(hts_idx_init(static_cast<int>(contigs.records()), index_format(), written_ << 16,
                              14, index_format() == HTS_FMT_CSI ? 6 : 5),
                 hts_idx_destroy);
    require(index_ != nullptr);
  }

  void add(std::span<const std::byte> encoded, std::span<const std::byte> records) override {
    setting.output.write(as_text(encoded));
    if (index_ != nullptr) add_to_index(encoded, records);
    written_ += encoded.size();
  }

  void add_to_index(std::span<const std::byte> encoded, std::span<const std::byte> records) {
    constexpr std::size_t place_of_size = 16;
    std::size_t block = 0;
    std::size_t within = 0;
    for_each_record(records, [&](const BamRecord& record) {
      for (within += record.bytes.size(); within >= BGZF_BLOCK_SIZE; within -= BGZF_BLOCK_SIZE)
        block += from_bytes<std::uint16_t>(encoded.subspan(block + place_of_size)) + 1;
      const bool is_last = record.bytes.end() == records.end();
      const std::uint64_t end =
          is_last ? (written_ + encoded.size()) << 16 : (written_ + block) << 16 | within;
      require(hts_idx_push(index_.get(), record.head.contig, record.head.position, record.end(),
                           end, record.has(BAM_FUNMAP) ? 0 : 1) == 0);
    });
  }

  void end() override {
    if (index_ != nullptr)
      require(hts_idx_finish(index_.get(), written_ << 16) == 0 &&
              hts_idx_save_as(index_.get(), "", index_path().c_str(), index_format()) == 0);
    Bytes end_mark;
    compress({}, end_mark);
    add(end_mark, {});
  }

  [[nodiscard]] int index_format() const {
    return needs_csi(setting.reference) ? HTS_FMT_CSI : HTS_FMT_BAI;
  }

  std::shared_ptr<hts_idx_t> index_;
  std::uint64_t written_ = 0;
};
}  // namespace

RecordFile::RecordFile(const Setting& given) : setting(given) { hts_set_log_level(HTS_LOG_OFF); }

void RecordFile::require(bool succeeded) const {
  // The output knows whether its reader may leave.
  if (!succeeded && errno == EPIPE) setting.output.write("\n");
  if (succeeded || setting.output.reader_left()) return;
  const std::string& path = setting.output.path();
  throw FileError(fmt::format("cannot write {}: {}", path.empty() ? "standard output" : path,
                              system_error_text()));
}

std::string RecordFile::index_path() const {
  return fmt::format("/proc/self/fd/{}", setting.index->descriptor());
}

std::unique_ptr<RecordFile> make_record_file(const RecordFile::Setting& setting) {
  if (setting.layout.format == AlignmentFormat::cram) return make_cram_file(setting);
  if (setting.layout.format == AlignmentFormat::bam) return std::make_unique<BamFile>(setting);
  return std::make_unique<SamFile>(setting);
}

bool needs_csi(const sequence::Records& contigs) {
  for (std::size_t contig = 0; contig < contigs.records(); ++contig) {
    if (contigs.range_of(contig).size() >= 1 << 29) return true;
  }
  return false;
}

const bam1_t* HtsRecord::of(const BamRecord& record) {
  const BamHead& head = record.head;
  const std::size_t name_bytes = round_up(head.name_bytes, 4);
  const auto name = record.bytes.subspan(sizeof head, head.name_bytes);
  const auto rest = record.bytes.subspan(sizeof head + name.size());
  data_.resize(name_bytes + rest.size());
  std::memset(&data_[name_bytes - 4], 0, 4);
  std::memcpy(data_.data(), name.data(), name.size());
  std::memcpy(&data_[name_bytes], rest.data(), rest.size());
  view_.core = {.pos = head.position,
                .tid = head.contig,
                .bin = head.bin,
                .qual = head.mapping_quality,
                .l_extranul = static_cast<std::uint8_t>(name_bytes - name.size()),
                .flag = head.flag,
                .l_qname = static_cast<std::uint16_t>(name_bytes),
                .n_cigar = head.operations,
                .l_qseq = head.bases,
                .mtid = head.mate_contig,
                .mpos = head.mate_position,
                .isize = head.insert_size};
  view_.data = data_.data();
  view_.l_data = static_cast<int>(view_.m_data = static_cast<std::uint32_t>(data_.size()));
  return &view_;
}
}  // namespace whorl::io
