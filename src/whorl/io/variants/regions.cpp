#include "whorl/io/variants/regions.hpp"

#include <fmt/format.h>

#include <charconv>

#include "whorl/core/words.hpp"
#include "whorl/io/text/decoding.hpp"
#include "whorl/io/variants/hts_input.hpp"

namespace whorl::io {
namespace {
using call::Stretch;
constexpr std::size_t far = std::size_t{1} << 62;

std::vector<std::string> ids_of(const sequence::Records& contigs) {
  std::vector<std::string> ids;
  ids.reserve(contigs.records());
  for (std::size_t contig = 0; contig < contigs.records(); ++contig)
    ids.emplace_back(contigs.id(contig));
  return ids;
}

/// Such as 1500 or 1,500.
std::optional<std::size_t> number_in(std::string_view text) {
  std::string digits;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != ',' || at == 0 || (text.size() - at) % 4 != 0) digits += text[at];
  }
  std::size_t number = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || stop != digits.data() + digits.size() || number > far)
    return std::nullopt;
  return number;
}

/// From 1, and with both ends: "100-200", "100-" or "100".
std::optional<Range> bases_in(std::string_view text) {
  const std::size_t dash = std::min(text.find('-'), text.size());
  const auto first = number_in(text.substr(0, dash));
  const auto last = dash == text.size()       ? first
                    : dash + 1 == text.size() ? far
                                              : number_in(text.substr(dash + 1));
  if (!first || !last || *last < std::max<std::size_t>(*first, 1)) return std::nullopt;
  return Range{std::max<std::size_t>(*first, 1) - 1, *last};
}

void add_region(std::string_view text, ContigNames& names, std::vector<Stretch>& stretches) {
  text = trimmed(text);
  if (const auto whole = names.find(text)) {
    stretches.push_back({*whole, {0, far}});
    return;
  }
  const std::size_t colon = std::min(text.rfind(':'), text.size());
  const auto bases = colon == text.size() ? Range{0, far} : bases_in(text.substr(colon + 1));
  const std::string_view name = text.substr(0, colon);
  if (bases && !name.empty() && name.find(',') == std::string_view::npos) {
    stretches.push_back({names.require(name), *bases});
    return;
  }
  // A list. A comma before three digits within a range groups them.
  for (std::size_t comma = text.find(','); comma != std::string_view::npos;
       comma = text.find(',', comma + 1)) {
    const std::size_t digits_end =
        std::min(text.find_first_not_of("0123456789", comma + 1), text.size());
    if (digits_end == comma + 4 && text.rfind(':', comma) != std::string_view::npos &&
        text.substr(digits_end, 1) != ":")
      continue;
    add_region(text.substr(0, comma), names, stretches);
    add_region(text.substr(comma + 1), names, stretches);
    return;
  }
  throw UsageError(
      fmt::format("the region {} should be like chr2, chr2:1000-2000 or chr2:1000-, counted from 1",
                  shown(text)));
}

void check_within(const Stretch& stretch, const call::Genome* genome) {
  if (genome != nullptr && stretch.bases.begin >= genome->length(stretch.contig))
    throw InputError(fmt::format(
        "a region begins at {}, and {} has only {} bases", grouped(stretch.bases.begin + 1),
        genome->contigs().id(stretch.contig), grouped(genome->length(stretch.contig))));
}

std::vector<Stretch> read_bed(const std::string& path, ContigNames& names,
                              const call::Genome* genome) {
  std::vector<Stretch> stretches;
  std::size_t titles = 0;
  for_each_line(path, [&](std::string_view line) {
    if (line.starts_with("track") || line.starts_with("browser")) return;
    const char* const separators = line.find('\t') != std::string_view::npos  ? "\t \""
                                   : line.find(';') != std::string_view::npos ? "; \""
                                   : line.find(',') < line.find(' ')          ? ", \""
                                                                              : " \"";
    std::array<std::string_view, 3> cells;
    for (std::string_view& cell : cells) {
      line.remove_prefix(std::min(line.find_first_not_of(separators), line.size()));
      cell = line.substr(0, line.find_first_of(separators));
      line.remove_prefix(cell.size());
    }
    if (cells[0].empty()) return;
    const auto begin = number_in(cells[1]);
    const auto end = number_in(cells[2]);
    if (!begin && !end && stretches.empty() && !names.find(cells[0]) &&
        cells[0].find(':') == std::string_view::npos && ++titles <= 2)
      return;
    if (!begin || !end || *end < *begin)
      throw InputError(
          "it should have a contig, a start counted from 0, and an end that is not before it");
    stretches.push_back({names.require(cells[0]), {*begin, *end}});
    check_within(stretches.back(), genome);
  });
  if (std::ranges::all_of(stretches, [](const Stretch& one) { return one.bases.size() == 0; }))
    throw InputError(name_of(path) +
                     ": it covers no base; in BED a start counts from 0, and an end is left out");
  return stretches;
}
}  // namespace

ContigNames::ContigNames(std::vector<std::string> names, std::string where)
    : names_(std::move(names)), where_(std::move(where)) {
  for (const std::string& name : names_) {
    if (!numbers_.emplace(name, numbers_.size()).second)
      throw InputError(fmt::format("{}: the contig {} is there twice", where_, shown(name)));
  }
}

ContigNames::ContigNames(const sequence::Records& contigs, std::string where)
    : ContigNames(ids_of(contigs), std::move(where)) {}

std::optional<std::size_t> ContigNames::find(std::string_view name) const {
  const auto found = numbers_.find(std::string(name));
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

std::size_t ContigNames::require(std::string_view name) {
  if (const auto found = find(name)) return *found;
  if (!takes_any) refuse(name);
  return numbers_[names_.emplace_back(name)] = numbers_.size();
}

void ContigNames::refuse(std::string_view name) const {
  const auto bare = [](std::string_view text) {
    const std::string lower = ascii_lower(text);
    const std::string rest = lower.substr(lower.starts_with("chr") ? 3 : 0);
    return rest == "mt" ? "m" : rest;
  };
  const auto like = std::ranges::find(names_, bare(name), bare);
  throw InputError(fmt::format("the contig {} is not in {}, which has {}", shown(name), where_,
                               like == names_.end() ? in_a_list(names_)
                               : ascii_lower(*like) == ascii_lower(name)
                                   ? shown(*like)
                                   : shown(*like) + "; the names differ by a chr prefix"));
}

void for_each_line(const std::string& path, const std::function<void(std::string_view)>& visit) {
  in_file(path, [&] {
    const InputFile file(path);
    const ByteStream next = decoded_text(file, "");
    std::string text;
    std::string piece(1 << 16, '\0');
    while (const std::size_t bytes = next(piece)) {
      if (piece.find('\0') < bytes) throw InputError("it is not text");
      text.append(piece, 0, bytes);
    }
    std::size_t number = 0;
    for (std::size_t start = text.size() - without_mark(text).size(); start < text.size();) {
      const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
      const std::string_view line = trimmed(std::string_view(text).substr(start, end - start));
      start = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
      ++number;
      try {
        if (!line.empty() && !line.starts_with('#')) visit(line);
      } catch (const InputError& error) {
        throw InputError(fmt::format("line {}: {}", number, error.what()));
      }
    }
  });
}

std::optional<std::vector<Stretch>> stretches_of(const Regions& regions, ContigNames& names,
                                                 const call::Genome* genome) {
  std::vector<Stretch> named;
  for (const std::string& text : regions.named) add_region(text, names, named);
  for (const Stretch& one : named) check_within(one, genome);
  if (regions.bed.empty()) return named.empty() ? std::nullopt : std::optional(named);
  std::vector<Stretch> targets = read_bed(regions.bed, names, genome);
  if (named.empty()) return targets;
  std::vector<Stretch> both;
  for (const Stretch& one : named) {
    for (const auto& [contig, bases] : targets) {
      const Range shared{std::max(bases.begin, one.bases.begin),
                         std::min(bases.end, one.bases.end)};
      if (contig == one.contig && shared.begin < shared.end) both.push_back({contig, shared});
    }
  }
  return both;
}
}  // namespace whorl::io
