#pragma once
#include <htslib/hts.h>

#include "whorl/sql/table.hpp"

namespace whorl::io {
/// Reads the records of a file of htslib's, from after its header. Failures are InputErrors.
class HtsRecords {
 public:
  virtual ~HtsRecords() = default;

  /// False at the end.
  virtual bool next() = 0;
  /// Whether the record has one ALT at most, if that applies.
  [[nodiscard]] virtual bool is_biallelic() const { return true; }
  /// `is_biallelic` is about all records.
  [[nodiscard]] virtual std::vector<sql::Field> fields(bool is_biallelic) const = 0;
  /// Sets a cell to one of the record's fields, or returns false for NULL.
  virtual bool read(std::size_t field, sql::Vector& column, std::size_t row, sql::Heap& heap) = 0;
};

/// For VCF or BCF.
[[nodiscard]] std::unique_ptr<HtsRecords> variant_rows(htsFile* file);
/// For SAM or BAM.
[[nodiscard]] std::unique_ptr<HtsRecords> alignment_rows(htsFile* file);
}  // namespace whorl::io
