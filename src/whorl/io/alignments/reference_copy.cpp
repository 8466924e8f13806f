#include "whorl/io/alignments/reference_copy.hpp"

#include <fmt/format.h>
#include <htslib/hts.h>

#include <array>
#include <filesystem>

#include "whorl/core/scratch_file.hpp"

namespace whorl::io {
ReferenceCopy::ReferenceCopy(const sequence::Nucleotides& reference) {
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
  std::filesystem::create_symlink(path_of_descriptor(fasta_.get()), path());
  std::filesystem::create_symlink(path_of_descriptor(index_.get()), path() + ".fai");
}

ReferenceCopy::~ReferenceCopy() {
  std::error_code harmless;
  std::filesystem::remove_all(folder_, harmless);
}
}  // namespace whorl::io
