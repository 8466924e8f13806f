#include "whorl/io/variants/variant_records.hpp"

#include <fmt/format.h>

#include <charconv>

#include "whorl/core/text_bytes.hpp"
#include "whorl/core/words.hpp"
#include "whorl/io/variants/bcf_cursor.hpp"

namespace whorl::io {
namespace {
std::string_view cut_at(char separator, std::string_view& rest) {
  const std::string_view first = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(first.size() + 1, rest.size()));
  return first;
}

void parse_line(std::string_view line, VariantRecord& record) {
  std::string_view rest = line;
  std::array<std::string_view, 8> cells;
  for (std::string_view& cell : cells) cell = cut_at('\t', rest);
  const std::string_view position = cells[1];
  const auto [stop, error] =
      std::from_chars(position.data(), position.data() + position.size(), record.position);
  if (error != std::errc{} || stop != position.data() + position.size() || record.position < 0 ||
      cells[0].empty() || cells[7].empty())
    throw InputError(
        fmt::format("the line {} is not a record, which has a contig, a position and six more "
                    "columns between tabs",
                    shown(line)));
  record.contig = cells[0];
  record.alleles.assign(1, cells[3]);
  while (!cells[4].empty() && cells[4] != ".") record.alleles.push_back(cut_at(',', cells[4]));
  record.samples = rest;
}

void parse_binary(const VariantHeader& header, BcfCursor& records, VariantRecord& record) {
  const auto [shared_bytes, sample_bytes] = records.plain<std::array<std::uint32_t, 2>>();
  BcfCursor shared(records.take(shared_bytes));
  const auto [contig, position, length, quality, counts, shape] =
      shared.plain<std::array<std::uint32_t, 6>>();
  record.fields = shape >> 24;
  BcfCursor::require(contig < header.contigs.size() &&
                     ((shape & 0xffffff) == header.people || record.fields == 0) &&
                     counts >> 16 > 0);
  record.contig = header.contigs[contig];
  record.position = position + 1U;
  shared.text();
  record.alleles.clear();
  while (record.alleles.size() < counts >> 16) record.alleles.push_back(shared.text());
  record.samples = records.take(sample_bytes);
}
}  // namespace

void for_each_variant(const VariantHeader& header, std::span<const std::byte> records,
                      const std::function<void(const VariantRecord&)>& visit) {
  std::string_view text = as_text(records);
  BcfCursor cursor(text);
  VariantRecord record;
  while (header.is_binary ? !cursor.done() : !text.empty()) {
    if (header.is_binary) {
      parse_binary(header, cursor, record);
    } else {
      std::string_view line = cut_at('\n', text);
      line = line.substr(0, line.find_last_not_of("\r\t ") + 1);
      if (line.starts_with("#CHROM"))
        throw InputError(
            "it has a second header, as if files were joined by cat; use bcftools concat");
      if (line.empty() || line.starts_with('#')) continue;
      parse_line(line, record);
    }
    try {
      visit(record);
    } catch (const InputError& error) {
      throw InputError(fmt::format("at {}:{}: {}", record.contig, record.position, error.what()));
    }
  }
}
}  // namespace whorl::io
