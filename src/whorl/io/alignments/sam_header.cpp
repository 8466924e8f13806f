#include "whorl/io/alignments/sam_header.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "whorl/core/version.hpp"
#include "whorl/core/words.hpp"

namespace whorl::io {
namespace {
bool is_control(unsigned char byte) { return byte < ' ' || byte == 0x7f; }

std::string with_tabs(std::string_view line) {
  std::string text;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool is_tab = line.substr(at, 2) == "\\t";
    text += is_tab ? '\t' : line[at];
    at += is_tab ? 1 : 0;
  }
  return text;
}

/// So that it stays one field.
std::string as_value(std::string_view text) {
  std::string value;
  for (const char byte : text)
    value += byte == '\t' ? "\\t" : std::string(1, is_control(byte) ? ' ' : byte);
  return value;
}
}  // namespace

std::string read_group_id(std::string_view line) {
  if (line.empty()) return "";
  const auto refuse = [&](std::string_view cause) {
    throw UsageError(
        fmt::format(R"(the read group {} {}; it should look like '@RG\tID:run1\tSM:sample1')",
                    shown(line), cause));
  };
  const std::string text = with_tabs(line);
  if (!text.starts_with("@RG\t")) refuse("doesn't begin with @RG and a tab");
  std::map<std::string_view, std::string_view> fields;
  for (std::size_t start = 4; start <= text.size();) {
    const std::string_view field =
        std::string_view(text).substr(start, text.find('\t', start) - start);
    start += field.size() + 1;
    if (field.size() < 4 || std::isalpha(static_cast<unsigned char>(field[0])) == 0 ||
        std::isalnum(static_cast<unsigned char>(field[1])) == 0 || field[2] != ':' ||
        std::ranges::any_of(field, is_control))
      refuse(fmt::format("has the field {}", shown(field)));
    if (!fields.emplace(field.substr(0, 2), field.substr(3)).second)
      refuse(fmt::format("has {} twice", field.substr(0, 2)));
  }
  if (!fields.contains("ID")) refuse("has no ID");
  return std::string(fields["ID"]);
}

std::string sam_header(const sequence::Records& contigs, const AlignmentLayout& layout,
                       std::span<const std::string> checksums) {
  std::string text =
      fmt::format("@HD\tVN:1.6\tSO:{}\n", layout.is_sorted ? "coordinate" : "unsorted\tGO:query");
  std::error_code is_no_file;
  const std::string place =
      as_value(std::filesystem::canonical(layout.reference_path, is_no_file).native());
  for (std::size_t contig = 0; contig < contigs.records(); ++contig) {
    text += fmt::format("@SQ\tSN:{}\tLN:{}", contigs.id(contig), contigs.range_of(contig).size());
    if (!checksums.empty())
      text += "\tM5:" + checksums[contig] + (place.empty() ? "" : "\tUR:" + place);
    text += '\n';
  }
  if (!layout.read_group.empty()) text += with_tabs(layout.read_group) + '\n';
  return text +
         fmt::format("@PG\tID:whorl\tPN:whorl\tVN:{}{}{}\n", version(),
                     layout.command_line.empty() ? "" : "\tCL:", as_value(layout.command_line));
}
}  // namespace whorl::io
