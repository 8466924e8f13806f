// A record of BCF is first spelled as a line of VCF.
#include <fmt/format.h>
#include <htslib/kseq.h>
#include <htslib/vcf.h>

#include "whorl/core/words.hpp"
#include "whorl/io/query/hts_records.hpp"
#include "whorl/io/variants/hts_input.hpp"
#include "whorl/sql/values/spelling.hpp"

namespace whorl::io {
namespace {
using namespace sql;
constexpr std::size_t info_place = 7;
constexpr std::size_t alt_place = 4;

class VariantRows final : public HtsRecords {
 public:
  explicit VariantRows(htsFile* file) : file_(file), is_binary_(file->format.format == bcf) {
    bcf_hdr_t* const header = is_binary_ ? bcf_hdr_read(file) : text_header();
    if (header == nullptr) throw InputError("its header is damaged, or lacks the line #CHROM");
    header_.reset(header, bcf_hdr_destroy);
    for (int id = 0; id < header_->n[BCF_DT_ID]; ++id) {
      if (bcf_hdr_idinfo_exists(header_.get(), BCF_HL_INFO, id)) infos_.push_back(id);
    }
  }

  bool next() override {
    cells_.clear();
    int status = 0;
    do {
      status = is_binary_ ? bcf_read(file_, header_.get(), record_.get())
                          : hts_getline(file_, KS_SEP_LINE, &line_);
    } while (!is_binary_ && status >= 0 && trimmed(line()).empty());
    if (status < -1) throw InputError("it is damaged or cut short");
    return status >= 0;
  }

  [[nodiscard]] bool is_biallelic() const override {
    if (is_binary_) return record_->n_allele <= 2;
    std::string_view rest = line();
    for (std::size_t place = 0; place < alt_place; ++place) rest.remove_prefix(rest.find('\t') + 1);
    return rest.substr(0, rest.find('\t')).find(',') == std::string_view::npos;
  }

  [[nodiscard]] std::vector<Field> fields(bool is_biallelic) const override {
    std::vector<Field> all{{"chrom", Kind::text},  {"pos", Kind::bigint},
                           {"id", Kind::text},     {"ref", Kind::text},
                           {"alt", Kind::text},    {"qual", Kind::double_precision},
                           {"filter", Kind::text}, {"info", Kind::text}};
    for (const int id : infos_) {
      const auto length = bcf_hdr_id2length(header_.get(), BCF_HL_INFO, id);
      const auto kind = bcf_hdr_id2type(header_.get(), BCF_HL_INFO, id);
      const bool is_one = length == BCF_VL_FIXED
                              ? bcf_hdr_id2number(header_.get(), BCF_HL_INFO, id) == 1
                              : length == BCF_VL_A && is_biallelic;
      all.push_back(
          {fmt::format("info_{}", key_of(id)), kind == BCF_HT_FLAG             ? Kind::boolean
                                               : !is_one || kind == BCF_HT_STR ? Kind::text
                                               : kind == BCF_HT_INT ? Kind::bigint
                                                                    : Kind::double_precision});
    }
    if (samples() > 0) all.push_back({"format", Kind::text});
    for (const char* sample : std::span(header_->samples, samples()))
      all.push_back({sample, Kind::text});
    return all;
  }

  bool read(std::size_t field, Vector& column, std::size_t row, Heap& heap) override {
    if (cells_.empty()) split();
    const bool is_info = info_place < field && field <= info_place + infos_.size();
    const auto cell = is_info ? info(key_of(infos_[field - info_place - 1]))
                              : cells_[field > info_place ? field - infos_.size() : field];
    if (column.type.kind == Kind::boolean) return column.cells<Flag>()[row] = cell ? 1 : 0, true;
    if (!cell || cell == "." || cell->empty()) return false;
    if (is_binary_ && column.type.is_float()) {
      // The line has only six digits of it.
      const float value = is_info
                              ? bcf_get_info_id(record_.get(), infos_[field - info_place - 1])->v1.f
                              : record_->qual;
      if (cell->find(',') == std::string_view::npos)
        return parse_value(fmt::to_string(value), column, row), true;
    }
    column.type.is_text() ? void(column.cells<Text>()[row] = heap.add(*cell))
                          : parse_value(*cell, column, row);
    return true;
  }

 private:
  [[nodiscard]] std::string_view line() const { return {line_.s, line_.l}; }
  [[nodiscard]] std::size_t samples() const { return bcf_hdr_nsamples(header_.get()); }
  [[nodiscard]] std::string_view key_of(int id) const {
    return bcf_hdr_int2id(header_.get(), BCF_DT_ID, id);
  }

  bcf_hdr_t* text_header() {
    std::string text;
    while (hts_getline(file_, KS_SEP_LINE, &line_) >= 0) {
      const std::string_view own = trimmed(without_mark(line()));
      if (!own.empty()) text.append(own).append("\n");
      if (!own.empty() && !own.starts_with("##")) break;
    }
    bcf_hdr_t* const header = bcf_hdr_init("r");
    if (bcf_hdr_parse(header, text.data()) == 0) return header;
    bcf_hdr_destroy(header);
    return nullptr;
  }

  void split() {
    if (is_binary_ && vcf_format(header_.get(), record_.get(), ks_clear(&line_)) != 0)
      throw InputError("it is damaged");
    std::string_view text = line();
    text = text.substr(0, text.find_last_not_of("\r\n\t ") + 1);
    for (std::size_t first = 0; first <= text.size(); first += cells_.back().size() + 1)
      cells_.push_back(text.substr(first, text.find('\t', first) - first));
    const std::size_t wanted = info_place + 1 + (samples() > 0 ? 1 + samples() : 0);
    if (cells_.size() != wanted)
      throw InputError(fmt::format("{}, not {}", counted(cells_.size(), "field"), wanted));
  }

  [[nodiscard]] std::optional<std::string_view> info(std::string_view key) const {
    for (std::string_view rest = cells_[info_place]; !rest.empty();) {
      const std::string_view entry = rest.substr(0, rest.find(';'));
      if (entry.substr(0, entry.find('=')) == key)
        return entry.substr(std::min(key.size() + 1, entry.size()));
      rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
    }
    return std::nullopt;
  }

  htsFile* file_;
  bool is_binary_;
  kstring_t line_ = KS_INITIALIZE;
  std::unique_ptr<kstring_t, decltype(&ks_free)> line_owner_{&line_, ks_free};
  std::shared_ptr<bcf_hdr_t> header_;
  std::shared_ptr<bcf1_t> record_{bcf_init(), bcf_destroy};
  std::vector<int> infos_;
  std::vector<std::string_view> cells_;
};
}  // namespace

std::unique_ptr<HtsRecords> variant_rows(htsFile* file) {
  return std::make_unique<VariantRows>(file);
}
}  // namespace whorl::io
