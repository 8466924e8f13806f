#include <fcntl.h>
#include <fmt/format.h>
#include <htslib/hfile.h>

#include <filesystem>

#include "whorl/core/scratch_file.hpp"
#include "whorl/io/alignments/record_file.hpp"
#include "whorl/io/alignments/sam_header.hpp"

namespace whorl::io {
namespace {
/// htslib wants plain FASTA with an index beside it, and would otherwise turn to the network. This
/// is such a copy, in nameless files to which a folder has links.
class ReferenceCopy {
 public:
  explicit ReferenceCopy(const sequence::Nucleotides& reference) {
    constexpr std::size_t line_bases = 1 << 16;
    std::size_t written = 0;
    const auto write = [&](std::span<const std::byte> bytes) {
      write_scratch(fasta_, bytes);
      written += bytes.size();
    };
    const std::shared_ptr<hts_md5_context> sum(hts_md5_init(), hts_md5_destroy);
    if (sum == nullptr) throw std::bad_alloc();
    std::string lines_of_index;
    std::vector<std::uint8_t> line;
    for (std::size_t contig = 0; contig < reference.records(); ++contig) {
      const Range range = reference.range_of(contig);
      const std::string title = fmt::format(">{}\n", reference.id(contig));
      write(std::as_bytes(std::span(title)));
      lines_of_index += fmt::format("{}\t{}\t{}\t{}\t{}\n", reference.id(contig), range.size(),
                                    written, line_bases, line_bases + 1);
      hts_md5_reset(sum.get());
      for (std::size_t at = range.begin; at < range.end; at += line_bases) {
        line.resize(std::min(line_bases, range.end - at));
        reference.unpack(at, line);
        for (std::uint8_t& letter : line) letter = sequence::letter_names[letter];
        hts_md5_update(sum.get(), line.data(), line.size());
        line.push_back('\n');
        write(std::as_bytes(std::span(line)));
      }
      std::array<unsigned char, 16> digest{};
      std::array<char, 33> digits{};
      hts_md5_final(digest.data(), sum.get());
      hts_md5_hex(digits.data(), digest.data());
      checksums.emplace_back(digits.data());
    }
    write_scratch(index_, std::as_bytes(std::span(lines_of_index)));
    folder_ = make_scratch_folder();
    std::filesystem::create_symlink(fmt::format("/proc/self/fd/{}", fasta_.get()), path());
    std::filesystem::create_symlink(fmt::format("/proc/self/fd/{}", index_.get()), path() + ".fai");
  }
  ReferenceCopy(const ReferenceCopy&) = delete;
  ReferenceCopy& operator=(const ReferenceCopy&) = delete;
  ~ReferenceCopy() {
    std::error_code harmless;
    std::filesystem::remove_all(folder_, harmless);
  }

  [[nodiscard]] std::string path() const { return folder_ + "/reference.fa"; }

  std::vector<std::string> checksums;

 private:
  Descriptor fasta_ = make_scratch_file();
  Descriptor index_ = make_scratch_file();
  std::string folder_;
};

/// One thread encodes it all: with more, htslib's choice of codecs follows their timing.
class CramFile final : public RecordFile {
 public:
  explicit CramFile(const Setting& given) : RecordFile(given) {}
  ~CramFile() override {
    if (file_ == nullptr) return;
    // Closing adds the mark that a file is whole, which a pipe's reader must not get.
    dup2(Descriptor(open("/dev/null", O_WRONLY | O_CLOEXEC)).get(), descriptor_);
    hts_close(file_);
  }

  [[nodiscard]] Bytes encode(std::span<const std::byte> records) const override {
    return {records.begin(), records.end()};
  }

 private:
  void begin() override {
    const ReferenceCopy& copy = reference_.emplace(setting.reference);
    const std::string text = sam_header(setting.reference, setting.layout, copy.checksums);
    header_.reset(sam_hdr_parse(text.size(), text.c_str()), sam_hdr_destroy);
    descriptor_ = dup(setting.output.descriptor());
    hFILE* const stream = hdopen(descriptor_, "w");
    require(header_ != nullptr && stream != nullptr);
    file_ = hts_hopen(stream, "-", "wc");
    // With the reference set first, the header would name the copy.
    require(file_ != nullptr && sam_hdr_write(file_, header_.get()) == 0 &&
            hts_set_opt(file_, CRAM_OPT_REFERENCE, copy.path().c_str()) == 0);
    if (setting.index == nullptr) return;
    index_path_ = index_path();
    require(sam_idx_init(file_, header_.get(), 0, index_path_.c_str()) == 0);
  }

  void add(std::span<const std::byte> encoded, std::span<const std::byte> /*records*/) override {
    for_each_record(encoded, [&](const BamRecord& record) {
      require(setting.output.reader_left() ||
              sam_write1(file_, header_.get(), view_.of(record)) >= 0);
    });
  }

  void end() override {
    if (setting.output.reader_left()) return;
    require(setting.index == nullptr || sam_idx_save(file_) == 0);
    require(hts_close(std::exchange(file_, nullptr)) == 0);
  }

  std::optional<ReferenceCopy> reference_;
  std::shared_ptr<sam_hdr_t> header_;
  htsFile* file_ = nullptr;
  int descriptor_ = -1;
  std::string index_path_;
  HtsRecord view_;
};
}  // namespace

std::unique_ptr<RecordFile> make_cram_file(const RecordFile::Setting& setting) {
  return std::make_unique<CramFile>(setting);
}
}  // namespace whorl::io
