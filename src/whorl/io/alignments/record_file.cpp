#include "whorl/io/alignments/record_file.hpp"

#include <fmt/format.h>

#include "whorl/core/descriptor.hpp"
#include "whorl/core/text_bytes.hpp"
#include "whorl/io/alignments/sam_header.hpp"

namespace whorl::io {
namespace {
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
  explicit BamFile(const Setting& given) : RecordFile(given), blocks_(given.output) {}

  [[nodiscard]] Bytes encode(std::span<const std::byte> records) const override {
    return bgzf_blocks(records, setting.layout.compression.value_or(usual_compression));
  }

 private:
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
    blocks_.write(encode(writer.take()));
    if (setting.index != nullptr)
      blocks_.begin_index(*setting.index, contigs.records(),
                          needs_csi(contigs) ? HTS_FMT_CSI : HTS_FMT_BAI);
  }

  void add(std::span<const std::byte> encoded, std::span<const std::byte> records) override {
    std::vector<BgzfWriter::Record> places;
    for_each_record(records.first(blocks_.has_index() ? records.size() : 0),
                    [&](const BamRecord& record) {
                      places.push_back({record.head.contig, !record.has(BAM_FUNMAP),
                                        record.head.position, record.end(), record.bytes.size()});
                    });
    blocks_.write(encoded, places);
  }

  void end() override { blocks_.finish(); }

  BgzfWriter blocks_;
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

std::unique_ptr<RecordFile> make_record_file(const RecordFile::Setting& setting) {
  if (setting.layout.format == AlignmentFormat::cram) return make_cram_file(setting);
  if (setting.layout.format == AlignmentFormat::bam) return std::make_unique<BamFile>(setting);
  return std::make_unique<SamFile>(setting);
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
