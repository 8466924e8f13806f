#pragma once
#include <htslib/vcf.h>

#include "whorl/io/alignments/bgzf_writer.hpp"
#include "whorl/io/variant_files.hpp"
#include "whorl/sequence/call/genotypes.hpp"

namespace whorl::io {
/// Writes VCF or BCF. The header waits for the first window, so a run that fails at once prints
/// nothing.
class VariantWriter {
 public:
  /// Throws InputError if a contig's name is not one that VCF can hold.
  VariantWriter(const CallJob& job, const sequence::Records& contigs,
                std::span<const std::string> samples, std::size_t threads, OutputFile& output,
                OutputFile* index);

  /// On any rank and thread.
  [[nodiscard]] Bytes encode(std::size_t contig, std::span<const call::Variant> variants,
                             std::size_t thread);
  /// On the root, like the next.
  void write(std::span<const std::byte> encoded);
  void finish();

 private:
  void add_line(std::size_t contig, const call::Variant& variant, std::string& text) const;
  /// Replaces the line that `text` has from `start` on.
  void make_binary(std::string& text, std::size_t start, std::size_t thread);
  [[nodiscard]] bcf_hdr_t* parsed_header(std::size_t thread);
  void begin();

  const CallJob& job_;
  const sequence::Records& contigs_;
  std::string header_;
  std::vector<std::shared_ptr<bcf_hdr_t>> parsed_;  ///< Parsing a line changes one.
  OutputFile& output_;
  OutputFile* index_;
  BgzfWriter blocks_;
  bool has_begun_ = false;
};
}  // namespace whorl::io
