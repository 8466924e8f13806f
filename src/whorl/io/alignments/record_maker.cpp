#include "whorl/io/alignments/record_maker.hpp"

#include <fmt/format.h>

#include "whorl/io/alignments/bam_record.hpp"
#include "whorl/io/alignments/sam_header.hpp"

namespace whorl::io {
using align::Alignment;

class RecordMaker::Batch {
 public:
  Batch(const RecordMaker& maker, const align::Reads& reads, const align::Alignments& alignments)
      : maker_(maker),
        reads_(reads),
        alignments_(alignments),
        bytes_(2 * reads.bases() + 128 * reads.size()) {}

  Bytes make() && {
    for (std::size_t read = 0; read < reads_.size(); ++read) {
      const std::span parts = alignments_.of(read);
      if (parts.empty()) add(read, nullptr);
      for (const Alignment& part : parts) add(read, &part);
    }
    bytes_.resize(size_);
    return std::move(bytes_);
  }

 private:
  [[nodiscard]] const Alignment* primary(std::size_t read) const {
    return alignments_.of(read).empty() ? nullptr : alignments_.of(read).data();
  }

  void add(std::size_t read, const Alignment* own) {
    const Alignment* const mate = maker_.is_paired_ ? primary(read ^ 1) : nullptr;
    const bool is_cut = own != primary(read) && !maker_.layout_.clips_softly;
    const Range shown = is_cut ? own->in_read : Range{0, reads_.letters(read).size()};
    BamHead head = head_of(read, own, mate);
    head.bases = static_cast<std::int32_t>(shown.size());
    const std::size_t start = size_;
    extend(sizeof head);
    put_text(reads_.name(read));
    if (own != nullptr) {
      for_operations(read, *own, is_cut ? BAM_CHARD_CLIP : BAM_CSOFT_CLIP,
                     [&](std::uint32_t operation) {
                       put(operation);
                       ++head.operations;
                     });
    }
    put_bases(read, own != nullptr && own->is_reverse, shown);
    put_tags(read, own, mate);
    head.bytes_after = static_cast<std::uint32_t>(size_ - start - sizeof head.bytes_after);
    std::memcpy(&bytes_[start], &head, sizeof head);
  }

  [[nodiscard]] BamHead head_of(std::size_t read, const Alignment* own,
                                const Alignment* mate) const {
    BamHead head{.name_bytes = static_cast<std::uint8_t>(reads_.name(read).size() + 1)};
    int flag = own == nullptr ? BAM_FUNMAP : own->is_reverse ? BAM_FREVERSE : 0;
    if (own != primary(read))
      flag |= maker_.layout_.calls_parts_secondary ? BAM_FSECONDARY : BAM_FSUPPLEMENTARY;
    // An unmapped read stands at its mate's place.
    if (const Alignment* const place = own != nullptr ? own : mate) {
      head.contig = static_cast<std::int32_t>(place->contig);
      head.position = static_cast<std::int32_t>(place->in_contig.begin);
    }
    head.mapping_quality = static_cast<std::uint8_t>(own != nullptr ? own->mapping_quality : 0);
    const auto covered = static_cast<std::int64_t>(own != nullptr ? own->in_contig.size() : 1);
    head.bin =
        static_cast<std::uint16_t>(hts_reg2bin(head.position, head.position + covered, 14, 5));
    if (maker_.is_paired_) {
      flag |= BAM_FPAIRED | (read % 2 == 0 ? BAM_FREAD1 : BAM_FREAD2) |
              (alignments_.reads[read].is_proper ? BAM_FPROPER_PAIR : 0) |
              (mate == nullptr    ? BAM_FMUNMAP
               : mate->is_reverse ? BAM_FMREVERSE
                                  : 0);
      if (const Alignment* const place = mate != nullptr ? mate : primary(read)) {
        head.mate_contig = static_cast<std::int32_t>(place->contig);
        head.mate_position = static_cast<std::int32_t>(place->in_contig.begin);
      }
    }
    if (own != nullptr && mate != nullptr && own->contig == mate->contig) {
      const auto outer_end = [](const Alignment& one) {
        return one.is_reverse ? one.in_contig.end : one.in_contig.begin;
      };
      head.insert_size = static_cast<std::int32_t>(outer_end(*mate) - outer_end(*own));
    }
    head.flag = static_cast<std::uint16_t>(flag);
    return head;
  }

  template <class Visit>
  void for_operations(std::size_t read, const Alignment& alignment, std::uint32_t clip,
                      const Visit& visit) const {
    const auto run = [&](std::size_t length, std::uint32_t kind) {
      if (length > 0) visit(static_cast<std::uint32_t>(length) << BAM_CIGAR_SHIFT | kind);
    };
    run(alignment.in_read.begin, clip);
    for (std::size_t at = alignment.operations.begin; at < alignment.operations.end; ++at)
      run(alignments_.operations[at].length, alignments_.operations[at].kind);
    run(reads_.letters(read).size() - alignment.in_read.end, clip);
  }

  void spell_cigar(std::size_t read, const Alignment& alignment) {
    for_operations(read, alignment, BAM_CSOFT_CLIP, [&](std::uint32_t operation) {
      const fmt::format_int digits(bam_cigar_oplen(operation));
      text_.append(digits.data(), digits.size()) += bam_cigar_opchr(operation);
    });
  }

  void put_bases(std::size_t read, bool is_reverse, Range shown) {
    const std::span letters =
        reads_.letters(read, is_reverse, room_).subspan(shown.begin, shown.size());
    std::uint8_t* const pairs = extend(divide_up(letters.size(), 2));
    for (std::size_t at = 0; at < letters.size() / 2; ++at)
      pairs[at] = static_cast<std::uint8_t>(letters[2 * at] << 4 | letters[2 * at + 1]);
    if (letters.size() % 2 != 0)
      pairs[letters.size() / 2] = static_cast<std::uint8_t>(letters.back() << 4);
    const std::span qualities = reads_.qualities(read);
    if (is_reverse) {
      std::ranges::reverse_copy(qualities.subspan(qualities.size() - shown.end, shown.size()),
                                extend(shown.size()));
    } else {
      std::ranges::copy(qualities.subspan(shown.begin, shown.size()), extend(shown.size()));
    }
  }

  void put_tags(std::size_t read, const Alignment* own, const Alignment* mate) {
    if (own != nullptr) {
      put_tag("NM", own->edits);
      put_tag("MD", std::string_view(alignments_.differences)
                        .substr(own->differences.begin, own->differences.size()));
    }
    if (mate != nullptr) {
      text_.clear();
      spell_cigar(read ^ 1, *mate);
      put_tag("MC", text_);
      put_tag("MQ", mate->mapping_quality);
    }
    put_tag("AS", own != nullptr ? std::max(own->score, 0) : 0);
    put_tag("XS", own != nullptr ? own->next_score : 0);
    if (!maker_.read_group_.empty()) put_tag("RG", maker_.read_group_);
    if (alignments_.of(read).size() < 2) return;
    text_.clear();
    for (const Alignment& part : alignments_.of(read)) {
      if (&part == own) continue;
      text_ += fmt::format("{},{},{},", maker_.contigs_.id(part.contig), part.in_contig.begin + 1,
                           part.is_reverse ? '-' : '+');
      spell_cigar(read, part);
      text_ += fmt::format(",{},{};", part.mapping_quality, part.edits);
    }
    put_tag("SA", text_);
  }

  void put_tag(const char* name, int number) {
    put(std::array{name[0], name[1], number <= UINT8_MAX ? 'C' : 'S'});
    number <= UINT8_MAX ? put(static_cast<std::uint8_t>(number))
                        : put(static_cast<std::uint16_t>(number));
  }
  void put_tag(const char* name, std::string_view text) {
    put(std::array{name[0], name[1], 'Z'});
    put_text(text);
  }
  void put_text(std::string_view text) {
    *std::ranges::copy(text, extend(text.size() + 1)).out = 0;
  }
  template <class T>
  void put(const T& value) {
    std::memcpy(extend(sizeof value), &value, sizeof value);
  }
  std::uint8_t* extend(std::size_t count) {
    if (size_ + count > bytes_.size()) bytes_.resize(2 * (size_ + count));
    return reinterpret_cast<std::uint8_t*>(bytes_.data()) + std::exchange(size_, size_ + count);
  }

  const RecordMaker& maker_;
  const align::Reads& reads_;
  const align::Alignments& alignments_;
  Bytes bytes_;
  std::size_t size_ = 0;
  std::vector<std::uint8_t> room_;
  std::string text_;
};

RecordMaker::RecordMaker(const sequence::Records& contigs, const AlignmentLayout& layout,
                         bool is_paired)
    : contigs_(contigs),
      layout_(layout),
      read_group_(read_group_id(layout.read_group)),
      is_paired_(is_paired) {}

Bytes RecordMaker::make(const align::Reads& reads, const align::Alignments& alignments) const {
  return Batch(*this, reads, alignments).make();
}
}  // namespace whorl::io
