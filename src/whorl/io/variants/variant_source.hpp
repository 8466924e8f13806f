#pragma once
#include <optional>

#include "whorl/io/variants/hts_input.hpp"
#include "whorl/io/variants/regions.hpp"
#include "whorl/io/variants/variant_records.hpp"

namespace whorl::io {
/// The records of a VCF or BCF, in pieces. Failures are InputErrors, without the file's name.
class VariantSource {
 public:
  VariantSource(HtsInput input, std::size_t threads);

  [[nodiscard]] const VariantHeader& header() const { return header_; }
  /// If it has a current index, it leaves out much of what lies outside these.
  void narrow_to(std::span<const call::Stretch> stretches, const ContigNames& names);
  /// Whole records, cut by the data alone. None at the end.
  [[nodiscard]] std::optional<Bytes> next();
  [[nodiscard]] double share_read() const;

 private:
  void read_text_header();
  void read_binary_header();
  /// Returns how many bytes there were.
  std::size_t read_more(Bytes& bytes, std::size_t count);

  HtsInput input_;
  std::shared_ptr<BGZF> blocks_;
  VariantHeader header_;
  Bytes rest_;
  std::int64_t stop_ = INT64_MAX;
};
}  // namespace whorl::io
