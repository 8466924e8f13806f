#include "whorl/sequence/search/strands.hpp"

#include "whorl/sequence/search/stages.hpp"

namespace whorl::search {
using sequence::Nucleotides;

std::size_t Strands::plain_matches(Point from, std::size_t most) const {
  std::size_t count = matches(from, most);
  const auto shorten = [&](const Nucleotides& side, std::size_t first) {
    if (const auto runs = side.ambiguities_in({first, first + count}); !runs.empty())
      count = std::max<std::size_t>(runs.front().begin, first) - first;
  };
  if (count > 0) shorten(query, from.query);
  if (count > 0) shorten(subject, from.subject);
  return count;
}

std::size_t Strands::plain_matches_before(Point end, std::size_t most) const {
  std::size_t count = matches_before(end, most);
  const auto shorten = [&](const Nucleotides& side, std::size_t last) {
    if (const auto runs = side.ambiguities_in({last - count, last}); !runs.empty())
      count = last - std::min<std::size_t>(runs.back().begin + runs.back().length, last);
  };
  if (count > 0) shorten(query, end.query);
  if (count > 0) shorten(subject, end.subject);
  return count;
}

Box Strands::records_at(Point point) const {
  const Range across = query.range_of(query.record_at(point.query));
  const Range down = subject.range_of(subject.record_at(point.subject));
  return {{across.begin, down.begin}, {across.end, down.end}};
}

Nucleotides with_reverse_complement(const Nucleotides& queries, const Memory& memory) {
  sequence::NucleotidePacker packer(memory);
  std::vector<std::uint8_t> letters;
  for (std::size_t index = 0; index < 2 * queries.records(); ++index) {
    const bool is_minus = index >= queries.records();
    const Range record = queries.range_of(is_minus ? 2 * queries.records() - 1 - index : index);
    for (std::size_t done = 0; done < record.size(); done += letters.size()) {
      letters.resize(std::min<std::size_t>(record.size() - done, 1 << 16));
      queries.unpack(is_minus ? record.end - done - letters.size() : record.begin + done, letters);
      if (is_minus) {
        std::ranges::reverse(letters);
        for (std::uint8_t& letter : letters) letter = sequence::complement(letter);
      }
      packer.add(letters);
      memory.relax();
    }
    packer.end_record("");
  }
  return std::move(packer).finish();
}

void copy_with_margin(const Nucleotides& from, std::size_t first, std::span<std::uint64_t> words) {
  const std::size_t bases = from.letters();
  std::size_t index = 0;
  for (; index < margin / 32; ++index) {
    const std::size_t back = margin - 32 * (index + 1);
    words[index] = back < first && first < bases ? from.window_before(first - back) : 0;
  }
  const std::span rest = words.subspan(index);
  const std::size_t count = std::min(rest.size(), divide_up(bases - std::min(bases, first), 32));
  const std::uint64_t* const source = from.parts().words.data() + std::min(bases, first) / 32;
  const std::size_t shift = first % 32 * 2;
  for (std::size_t at = 0; at < count; ++at)
    rest[at] = source[at] >> shift | source[at + 1] << 1 << (63 - shift);
  std::ranges::fill(rest.subspan(count), 0);
}
}  // namespace whorl::search
