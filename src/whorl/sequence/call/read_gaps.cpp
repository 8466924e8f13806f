#include "whorl/sequence/call/read_gaps.hpp"

namespace whorl::call {
namespace {
constexpr std::int64_t longest_repeat = 400;
/// So many bases at the end of a clip must match the reference, in one place nearby.
constexpr int tip_bases = 14;

int period_of(std::span<const std::uint8_t> letters) {
  std::size_t unit = 1;
  while (letters.size() % unit != 0 ||
         !std::equal(letters.begin() + static_cast<int>(unit), letters.end(), letters.begin()))
    ++unit;
  return static_cast<int>(unit);
}

class GapFinder {
 public:
  GapFinder(const Pile& pile, const PackedRead& read) : pile_(pile), read_(read) {
    read.unpack(pile.genome(), letters_);
  }

  /// Before the read's base at `offset`. A positive `shift` is an insertion.
  void add(std::int64_t position, int offset, std::int64_t shift) {
    const auto length = static_cast<int>(std::abs(shift));
    if (length > max_indel_bases || !pile_.loaded().contains(position)) return;
    std::vector<std::uint8_t> letters(length);
    for (int at = 0; at < length; ++at) {
      letters[at] = static_cast<std::uint8_t>(shift < 0 ? pile_.letter(position + at)
                                                        : letters_[offset + at]);
      if (letters[at] == sequence::any_base) return;
    }
    for (; pile_.letter(position - 1) == letters.back(); --position)
      std::rotate(letters.begin(), letters.end() - 1, letters.end());
    Gap gap{position, shift < 0 ? length : 0, {}, position, period_of(letters)};
    while (pile_.letter(gap.reach) == letters[(gap.reach - position) % length]) ++gap.reach;
    if (shift > 0) gap.inserted = std::move(letters);
    if (gap.reach - position <= longest_repeat) gaps.push_back(std::move(gap));
  }

  /// `diagonal` is a position less an offset, of the `aligned` bases beside the clip.
  void add_for_clip(int offset, int length, std::int64_t diagonal, int aligned) {
    const bool is_left = offset == 0;
    const int tip = is_left ? 0 : read_.length - tip_bases;
    std::optional<std::int64_t> found;
    for (int gain = tip_bases - length; gain <= max_indel_bases; ++gain) {
      const std::int64_t other = is_left ? diagonal - gain : diagonal + gain;
      int matches = 0;
      while (matches < tip_bases && !differs(tip + matches, other)) ++matches;
      if (matches == tip_bases && std::exchange(found, other)) return;
    }
    if (!found || *found == diagonal) return;
    const int more = std::min(aligned, 20);
    is_left ? bridge(0, length + more, *found, diagonal)
            : bridge(offset - more, read_.length, diagonal, *found);
  }

  std::vector<Gap> gaps;

 private:
  [[nodiscard]] bool differs(int offset, std::int64_t diagonal) const {
    return letters_[offset] != pile_.letter(offset + diagonal);
  }

  /// Adds the best gap from one diagonal to the other, if that leaves few mismatches.
  void bridge(int begin, int end, std::int64_t left, std::int64_t right) {
    const auto inserted = static_cast<int>(std::max<std::int64_t>(left - right, 0));
    int mismatches = 0;
    for (int offset = begin + inserted; offset < end; ++offset)
      mismatches += differs(offset, right) ? 1 : 0;
    std::pair best(mismatches, begin);
    for (int split = begin; split + inserted < end; ++split) {
      mismatches += (differs(split, left) ? 1 : 0) - (differs(split + inserted, right) ? 1 : 0);
      best = std::min(best, {mismatches, split + 1});
    }
    if (best.first <= (end - begin - inserted) / 25)
      add(best.second + left, best.second, left - right);
  }

  const Pile& pile_;
  const PackedRead& read_;
  std::vector<std::uint8_t> letters_;
};
}  // namespace

std::vector<Gap> gaps_of(const Pile& pile, const PackedRead& read) {
  if (read.operation_count < 2 || Pile::trust_in(read) == 0) return {};
  GapFinder finder(pile, read);
  const std::span operations = read.operations();
  read.for_operations([&](Operation operation, std::int64_t position, int offset) {
    const int length = operation.length;
    if (operation.kind == Operation::clip) {
      const bool is_left = offset == 0;
      const Operation beside = operations[is_left ? 1 : operations.size() - 2];
      if (length >= tip_bases && beside.kind == Operation::pairs &&
          (is_left || offset + length == read.length))
        finder.add_for_clip(offset, length, position - (is_left ? length : offset), beside.length);
    } else if (operation.kind == Operation::insertion && position != read.position &&
               position != read.end) {
      finder.add(position, offset, length);
    } else if (operation.kind == Operation::deletion && position != read.position &&
               position + length != read.end) {
      finder.add(position, offset, -length);
    }
  });
  return std::move(finder.gaps);
}
}  // namespace whorl::call
