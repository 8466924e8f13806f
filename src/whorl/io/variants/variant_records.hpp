#pragma once
#include <array>
#include <functional>
#include <string_view>

#include "whorl/core/bytes.hpp"

namespace whorl::maf {
class Estimator;
}

/// As much of VCF and BCF as frequencies and known sites need. Failures are InputErrors.
namespace whorl::io {
struct VariantHeader {
  void write(ByteWriter& writer) const {
    writer.write(is_binary);
    writer.write(people);
    writer.write(keys);
    writer.write(contigs);
  }
  [[nodiscard]] static VariantHeader read(ByteReader& reader) {
    return {reader.read<bool>(), reader.read<std::size_t>(), reader.read<decltype(keys)>(),
            reader.read<decltype(contigs)>()};
  }

  bool is_binary = false;
  std::size_t people = 0;
  std::array<int, 2> keys{-1, -1};  ///< Of PL and GL in BCF. Negative unless they are declared.
  std::vector<std::string> contigs;
};

struct VariantRecord {
  std::string_view contig;
  std::int64_t position = 0;  ///< From 1.
  std::vector<std::string_view> alleles;
  /// From FORMAT on. In BCF, so many `fields`.
  std::string_view samples;
  std::size_t fields = 0;
};

/// An error of `visit` gets the record's place.
void for_each_variant(const VariantHeader& header, std::span<const std::byte> records,
                      const std::function<void(const VariantRecord&)>& visit);

/// Adds its site, or counts why it has none.
void add_likelihoods(const VariantHeader& header, const VariantRecord& record,
                     maf::Estimator& estimator);
}  // namespace whorl::io
