#include <htslib/sam.h>

#include "whorl/core/error.hpp"
#include "whorl/io/query/hts_records.hpp"

namespace whorl::io {
namespace {
using namespace sql;
enum class Part : std::uint8_t {
  qname,
  flag,
  rname,
  pos,
  end_pos,
  mapq,
  cigar,
  rnext,
  pnext,
  tlen,
  seq,
  qual,
  tags
};

class AlignmentRows final : public HtsRecords {
 public:
  explicit AlignmentRows(htsFile* file)
      : file_(file), header_(sam_hdr_read(file), sam_hdr_destroy) {
    if (!header_) throw InputError("its header is damaged or cut short");
  }

  bool next() override {
    const int status = sam_read1(file_, header_.get(), record_.get());
    if (status < -1 && sam_hdr_nref(header_.get()) == 0)
      throw InputError("no header names its contig; samtools view -h keeps that");
    if (status < -1) throw InputError("it is damaged or cut short");
    return status >= 0;
  }

  [[nodiscard]] std::vector<Field> fields(bool /*is_biallelic*/) const override {
    return {{"qname", Kind::text},  {"flag", Kind::integer},   {"rname", Kind::text},
            {"pos", Kind::bigint},  {"end_pos", Kind::bigint}, {"mapq", Kind::integer},
            {"cigar", Kind::text},  {"rnext", Kind::text},     {"pnext", Kind::bigint},
            {"tlen", Kind::bigint}, {"seq", Kind::text},       {"qual", Kind::text},
            {"tags", Kind::text}};
  }

  bool read(std::size_t field, Vector& column, std::size_t row, Heap& heap) override {
    const auto part = static_cast<Part>(field);
    if (column.type.is_text()) {
      text_.clear();
      spell(part);
      column.cells<Text>()[row] = heap.add(text_);
      return !text_.empty();
    }
    const auto value = number(part);
    column.cells<Word>()[row] = value.value_or(0);
    return value.has_value();
  }

 private:
  [[nodiscard]] std::optional<Word> number(Part part) const {
    const bam1_core_t& core = record_->core;
    if (part == Part::flag) return core.flag;
    if (part == Part::mapq) return core.qual;
    if (part == Part::tlen) return core.isize;
    if (part == Part::end_pos)
      return core.pos < 0 || (core.flag & BAM_FUNMAP) != 0
                 ? std::nullopt
                 : std::optional(bam_endpos(record_.get()));
    const Word place = part == Part::pos ? core.pos : core.mpos;
    return place < 0 ? std::nullopt : std::optional(place + 1);
  }

  void spell(Part part) {
    const bam1_t* const record = record_.get();
    const bam1_core_t& core = record->core;
    if (part == Part::qname) {
      text_ = bam_get_qname(record);
    } else if (part == Part::rname || part == Part::rnext) {
      if (const char* contig =
              sam_hdr_tid2name(header_.get(), part == Part::rname ? core.tid : core.mtid))
        text_ = contig;
    } else if (part == Part::cigar) {
      for (const std::uint32_t step : std::span(bam_get_cigar(record), core.n_cigar))
        text_.append(std::to_string(bam_cigar_oplen(step))) += bam_cigar_opchr(step);
    } else if (part == Part::seq) {
      for (int at = 0; at < core.l_qseq; ++at)
        text_ += seq_nt16_str[bam_seqi(bam_get_seq(record), at)];
    } else if (part == Part::qual) {
      for (int at = 0; at < core.l_qseq && bam_get_qual(record)[0] != 0xff; ++at)
        text_ += static_cast<char>(std::min(bam_get_qual(record)[at] + 33, 126));
    } else {
      spell_tags();
    }
  }

  void spell_tags() {
    kstring_t tags = KS_INITIALIZE;
    const std::unique_ptr<kstring_t, decltype(&ks_free)> owner(&tags, ks_free);
    const std::uint8_t* const end = record_->data + record_->l_data;
    for (const std::uint8_t* next = bam_get_aux(record_); end - next >= 4;) {
      if (tags.l > 0) kputc('\t', &tags);
      next = sam_format_aux1(next, next[2], next + 3, end, &tags);
      if (next == nullptr) throw InputError("its tags are damaged");
    }
    text_.assign(ks_c_str(&tags), tags.l);
  }

  htsFile* file_;
  std::shared_ptr<sam_hdr_t> header_;
  std::shared_ptr<bam1_t> record_{bam_init1(), bam_destroy1};
  std::string text_;
};
}  // namespace

std::unique_ptr<HtsRecords> alignment_rows(htsFile* file) {
  return std::make_unique<AlignmentRows>(file);
}
}  // namespace whorl::io
