#include "whorl/sequence/nucleotides.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "whorl/core/error.hpp"

namespace whorl::sequence {
namespace {
constexpr std::uint64_t in_each_byte = 0x0101010101010101;

/// Whether each byte has just one bit.
bool are_all_bases(std::uint64_t eight) { return (eight & (eight - in_each_byte)) == 0; }

std::uint64_t pack_eight(std::uint64_t eight) {
  // Of 1, 2, 4 and 8, half less an eighth is 0, 1, 2 and 3.
  std::uint64_t codes = (eight >> 1 & 7 * in_each_byte) - (eight >> 3 & in_each_byte);
  codes = (codes | codes >> 6) & 0x000f000f000f000f;
  codes = (codes | codes >> 12) & 0x000000ff000000ff;
  return (codes | codes >> 24) & 0xffff;
}
}  // namespace

Nucleotides::Nucleotides(const Parts& parts, std::shared_ptr<const void> owner)
    : parts_(parts), owner_(std::move(owner)) {
  bool is_sound =
      parts.words.size() == bases() / 32 + 2 && parts.title_ends.size() == records() &&
      std::ranges::adjacent_find(parts.ends, std::greater_equal{}) == parts.ends.end() &&
      std::ranges::is_sorted(parts.title_ends) &&
      (records() == 0 ||
       (parts.ends.front() > 0 && parts.title_ends.back() <= parts.titles.size()));
  for (std::uint64_t end = 0; const Ambiguity& run : parts.ambiguities) {
    is_sound = is_sound && end <= run.begin && run.begin < bases() && run.length > 0 &&
               run.length <= bases() - run.begin && run.letter <= any_base &&
               std::popcount(run.letter) > 1;
    end = run.begin + run.length;
  }
  if (!is_sound) throw InputError("its packed sequences don't fit together");
}

std::size_t Nucleotides::record_at(std::size_t position) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(parts_.ends, position) -
                                  parts_.ends.begin());
}

std::string_view Nucleotides::title(std::size_t record) const {
  const std::size_t begin = record == 0 ? 0 : parts_.title_ends[record - 1];
  return parts_.titles.substr(begin, parts_.title_ends[record] - begin);
}

std::string_view Nucleotides::id(std::size_t record) const {
  return title(record).substr(0, title(record).find_first_of(" \t"));
}

std::span<const Ambiguity> Nucleotides::ambiguities_in(Range range) const {
  const auto first = std::ranges::partition_point(parts_.ambiguities, [&](const Ambiguity& run) {
    return run.begin + run.length <= range.begin;
  });
  return {first, std::partition_point(first, parts_.ambiguities.end(),
                                      [&](const Ambiguity& run) { return run.begin < range.end; })};
}

void Nucleotides::unpack(std::size_t position, std::span<std::uint8_t> letters) const {
  const Range range{position, position + letters.size()};
  for (std::size_t done = 0; done < letters.size(); done += 32) {
    std::uint64_t codes = window(position + done);
    for (std::uint8_t& letter :
         letters.subspan(done, std::min<std::size_t>(32, letters.size() - done))) {
      letter = static_cast<std::uint8_t>(1 << (std::exchange(codes, codes >> 2) & 3));
    }
  }
  for (const Ambiguity& run : ambiguities_in(range)) {
    const std::size_t begin = std::max<std::size_t>(run.begin, range.begin);
    const std::size_t end = std::min<std::size_t>(run.begin + run.length, range.end);
    std::ranges::fill(letters.subspan(begin - position, end - begin), run.letter);
  }
}

template <class T>
void NucleotidePacker::push(List<T>& list, const T& item) {
  list.items.grow_to(std::max<std::size_t>(list.size + 1, 64), memory_);
  list.items[list.size++] = item;
}

void NucleotidePacker::add_ambiguous(std::uint8_t letter) {
  if (ambiguities_.size > 0 && bases_ > record_start_) {
    Ambiguity& last = ambiguities_.items[ambiguities_.size - 1];
    if (last.begin + last.length == bases_ && last.letter == letter && last.length < UINT32_MAX) {
      ++last.length;
      return;
    }
  }
  push(ambiguities_, {bases_, 1, letter});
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
    if (bases_ % 32 == 0) push(words_, std::exchange(open_word_, 0));
    letters = letters.subspan(count);
  }
}

bool NucleotidePacker::end_record(std::string_view title) {
  if (std::exchange(record_start_, bases_) == bases_) return false;
  push(ends_, bases_);
  for (const char letter : title) push(titles_, letter);
  push(title_ends_, titles_.size);
  return true;
}

Nucleotides NucleotidePacker::finish() && {
  push(words_, open_word_);
  push(words_, std::uint64_t{0});
  const auto filled = [](const auto& list) { return std::span(list.items.data(), list.size); };
  const Nucleotides::Parts parts{filled(words_),
                                 filled(ends_),
                                 filled(ambiguities_),
                                 filled(title_ends_),
                                 {titles_.items.data(), titles_.size}};
  return {parts, std::make_shared<NucleotidePacker>(std::move(*this))};
}
}  // namespace whorl::sequence
