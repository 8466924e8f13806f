#include "whorl/sequence/nucleotides.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace whorl::sequence {
namespace {
/// Whether each byte has just one bit.
bool are_all_bases(std::uint64_t eight) { return (eight & (eight - in_each_byte)) == 0; }

constexpr auto four_letters = [] {
  std::array<std::uint32_t, 256> letters{};
  for (unsigned codes = 0; codes < 256; ++codes) {
    for (unsigned at = 0; at < 4; ++at) letters[codes] |= 1U << (codes >> 2 * at & 3) << 8 * at;
  }
  return letters;
}();
}  // namespace

Nucleotides::Nucleotides(const Parts& parts, std::shared_ptr<const void> owner,
                         const Memory& memory)
    : Records(parts.index, std::move(owner)), parts_(parts) {
  bool is_sound = parts.words.size() == letters() / 32 + 2;
  for (std::uint64_t end = 0; const Ambiguity& run : parts.ambiguities) {
    is_sound = is_sound && end <= run.begin && run.begin < letters() && run.length > 0 &&
               run.length <= letters() - run.begin && run.letter <= any_base &&
               std::popcount(run.letter) > 1;
    end = run.begin + run.length;
  }
  memory.relax();
  require_fit(is_sound);
}

std::span<const Ambiguity> Nucleotides::ambiguities_in(Range range) const {
  const auto first = std::ranges::partition_point(parts_.ambiguities, [&](const Ambiguity& run) {
    return run.begin + run.length <= range.begin;
  });
  return {first, std::partition_point(first, parts_.ambiguities.end(),
                                      [&](const Ambiguity& run) { return run.begin < range.end; })};
}

Range Nucleotides::plain_stretch(std::size_t position) const {
  auto next = std::ranges::partition_point(
      parts_.ambiguities, [&](const Ambiguity& run) { return run.begin + run.length <= position; });
  for (; next != parts_.ambiguities.end() && next->begin <= position; ++next)
    position = next->begin + next->length;
  if (position >= letters()) return {position, position};
  Range stretch = range_of(record_at(position));
  if (next != parts_.ambiguities.end())
    stretch.end = std::min<std::size_t>(stretch.end, next->begin);
  if (next != parts_.ambiguities.begin())
    stretch.begin = std::max<std::size_t>(stretch.begin, next[-1].begin + next[-1].length);
  return stretch;
}

void Nucleotides::unpack(std::size_t position, std::span<std::uint8_t> letters) const {
  const Range range{position, position + letters.size()};
  for (std::size_t done = 0; done < letters.size(); done += 32) {
    const std::uint64_t codes = window(position + done);
    std::array<std::uint32_t, 8> fours{};
    for (std::size_t four = 0; four < 8; ++four)
      fours[four] = four_letters[codes >> 8 * four & 255];
    if (done + 32 <= letters.size()) {
      std::memcpy(&letters[done], fours.data(), 32);
    } else {
      std::memcpy(&letters[done], fours.data(), letters.size() - done);
    }
  }
  for (const Ambiguity& run : ambiguities_in(range)) {
    const std::size_t begin = std::max<std::size_t>(run.begin, range.begin);
    const std::size_t end = std::min<std::size_t>(run.begin + run.length, range.end);
    std::ranges::fill(letters.subspan(begin - position, end - begin), run.letter);
  }
}

void NucleotidePacker::add_ambiguous(std::uint8_t letter) {
  if (!ambiguities_.empty() && bases_ > index_.letters()) {
    Ambiguity& last = ambiguities_.back();
    if (last.begin + last.length == bases_ && last.letter == letter && last.length < UINT32_MAX) {
      ++last.length;
      return;
    }
  }
  ambiguities_.push_back({bases_, 1, letter});
}

void NucleotidePacker::add(std::span<const std::uint8_t> letters) {
  while (!letters.empty()) {
    std::uint64_t eight = 3 * in_each_byte;
    if (bases_ % 8 == 0 && letters.size() >= 8) std::memcpy(&eight, letters.data(), 8);
    const std::size_t count = are_all_bases(eight) ? 8 : 1;
    const std::uint64_t codes = count == 8                             ? pack_eight(eight)
                                : std::has_single_bit(letters.front()) ? pack_eight(letters.front())
                                                                       : 0;
    if (!std::has_single_bit(letters.front())) add_ambiguous(letters.front());
    open_word_ |= codes << bases_ % 32 * 2;
    bases_ += count;
    if (bases_ % 32 == 0) words_.push_back(std::exchange(open_word_, 0));
    letters = letters.subspan(count);
  }
}

Nucleotides NucleotidePacker::finish() && {
  words_.push_back(open_word_);
  words_.push_back(std::uint64_t{0});
  const Nucleotides::Parts parts{words_, ambiguities_, index_.index()};
  return {parts, std::make_shared<NucleotidePacker>(std::move(*this))};
}
}  // namespace whorl::sequence
