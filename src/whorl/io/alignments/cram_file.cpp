#include <fcntl.h>
#include <htslib/hfile.h>

#include "whorl/core/scratch_file.hpp"
#include "whorl/io/alignments/record_file.hpp"
#include "whorl/io/alignments/reference_copy.hpp"
#include "whorl/io/alignments/sam_header.hpp"

namespace whorl::io {
namespace {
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
    index_path_ = path_of_descriptor(setting.index->descriptor());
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
