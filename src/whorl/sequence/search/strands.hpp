#pragma once
#include <bit>

#include "whorl/sequence/search/search.hpp"

namespace whorl::search {
struct Point {
  std::size_t query = 0;
  std::size_t subject = 0;

  [[nodiscard]] Point operator+(std::size_t steps) const {
    return {query + steps, subject + steps};
  }
  [[nodiscard]] Point operator-(std::size_t steps) const {
    return {query - steps, subject - steps};
  }
  /// It wraps around.
  [[nodiscard]] std::size_t diagonal() const { return subject - query; }
  auto operator<=>(const Point&) const = default;
};

[[nodiscard]] inline Point begin_of(const Block& block) { return {block.query, block.subject}; }
[[nodiscard]] inline Point end_of(const Block& block) { return begin_of(block) + block.length; }
/// The steps along a diagonal from one point until it is level with a later one.
[[nodiscard]] inline std::size_t room_between(Point first, Point last) {
  return std::min(last.query - first.query, last.subject - first.subject);
}

struct Box {
  Point begin;
  Point end;

  [[nodiscard]] bool holds(const Box& other) const {
    return begin.query <= other.begin.query && other.end.query <= end.query &&
           begin.subject <= other.begin.subject && other.end.subject <= end.subject;
  }
};

/// The two sides of a search. Positions run through all records.
struct Strands {
  /// The queries, and then the reverse complement of them all, last record first.
  sequence::Nucleotides query;
  sequence::Nucleotides subject;

  /// The even bit of each of the next 32 pairs that differ.
  [[nodiscard]] std::uint64_t differences(Point at) const {
    return sequence::differences(query.window(at.query), subject.window(at.subject));
  }
  [[nodiscard]] std::uint64_t differences_before(Point at) const {
    return sequence::differences(query.window_before(at.query), subject.window_before(at.subject));
  }

  /// How many pairs agree, up to `most`. These two take an ambiguous letter for an A.
  [[nodiscard]] std::size_t matches(Point from, std::size_t most) const {
    for (std::size_t count = 0; count < most; count += 32) {
      if (const std::uint64_t bits = differences(from + count); bits != 0)
        return std::min(most, count + static_cast<std::size_t>(std::countr_zero(bits)) / 2);
    }
    return most;
  }
  [[nodiscard]] std::size_t matches_before(Point end, std::size_t most) const {
    for (std::size_t count = 0; count < most; count += 32) {
      if (const std::uint64_t bits = differences_before(end - count); bits != 0)
        return std::min(most, count + static_cast<std::size_t>(std::countl_zero(bits)) / 2);
    }
    return most;
  }
  /// The same, but they end at an ambiguous letter.
  [[nodiscard]] std::size_t plain_matches(Point from, std::size_t most) const;
  [[nodiscard]] std::size_t plain_matches_before(Point end, std::size_t most) const;

  [[nodiscard]] bool has_ambiguities(const Box& box) const {
    return !query.ambiguities_in({box.begin.query, box.end.query}).empty() ||
           !subject.ambiguities_in({box.begin.subject, box.end.subject}).empty();
  }
  [[nodiscard]] Box records_at(Point point) const;
};

/// For Strands::query.
[[nodiscard]] sequence::Nucleotides with_reverse_complement(const sequence::Nucleotides& queries,
                                                            const Memory& memory);

/// Fills `words` with the bases from `margin` before `first` on, and with 0 where there are none.
void copy_with_margin(const sequence::Nucleotides& from, std::size_t first,
                      std::span<std::uint64_t> words);
}  // namespace whorl::search
