#pragma once
#include <htslib/sam.h>

#include "whorl/core/bytes.hpp"

/// Records as BAM lays them out, before compression. They are aligned to no address.
namespace whorl::io {
struct BamHead {
  std::uint32_t bytes_after = 0;
  std::int32_t contig = -1;
  std::int32_t position = -1;
  std::uint8_t name_bytes = 0;
  std::uint8_t mapping_quality = 0;
  std::uint16_t bin = 0;
  std::uint16_t operations = 0;
  std::uint16_t flag = 0;
  std::int32_t bases = 0;
  std::int32_t mate_contig = -1;
  std::int32_t mate_position = -1;
  std::int32_t insert_size = 0;
};

struct BamRecord {
  /// The one that `records` begin with.
  explicit BamRecord(std::span<const std::byte> records) {
    std::memcpy(&head, records.data(), sizeof head);
    bytes = records.first(sizeof head.bytes_after + head.bytes_after);
  }

  [[nodiscard]] bool has(int flags) const { return (head.flag & flags) != 0; }
  [[nodiscard]] bool is_primary() const { return !has(BAM_FSECONDARY | BAM_FSUPPLEMENTARY); }
  [[nodiscard]] std::uint32_t operation(std::size_t number) const {
    return from_bytes<std::uint32_t>(bytes.subspan(sizeof head + head.name_bytes + 4 * number));
  }
  /// After its last base. An unmapped one covers one.
  [[nodiscard]] std::int64_t end() const {
    std::int64_t bases = head.operations == 0 ? 1 : 0;
    for (std::size_t number = 0; number < head.operations; ++number)
      bases += (bam_cigar_type(bam_cigar_op(operation(number))) & 2) != 0
                   ? bam_cigar_oplen(operation(number))
                   : 0;
    return head.position + bases;
  }
  [[nodiscard]] std::span<const std::uint8_t> qualities() const {
    const std::size_t start =
        sizeof head + head.name_bytes + std::size_t{4} * head.operations + (head.bases + 1) / 2;
    return {reinterpret_cast<const std::uint8_t*>(bytes.data()) + start,
            static_cast<std::size_t>(head.bases)};
  }

  BamHead head;
  std::span<const std::byte> bytes;
};

template <class Visit>
void for_each_record(std::span<const std::byte> records, const Visit& visit) {
  while (!records.empty()) {
    const BamRecord record(records);
    records = records.subspan(record.bytes.size());
    visit(record);
  }
}
}  // namespace whorl::io
