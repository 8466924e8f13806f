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
    if (std::abs(shift) > max_indel_bases) return;
    Change change{position, offset, static_cast<int>(std::max<std::int64_t>(-shift, 0)),
                  static_cast<int>(std::max<std::int64_t>(shift, 0))};
    std::optional<Gap> gap = normal(change);
    // Gaps that touch or cross once they are left-aligned are one.
    if (gap && !gaps.empty() && gap->position <= gaps.back().position + gaps.back().deleted &&
        position >= last_.position + last_.deleted && offset >= last_.offset + last_.inserted) {
      change = {last_.position, last_.offset,
                static_cast<int>(position - last_.position) + change.deleted,
                offset - last_.offset + change.inserted};
      gaps.pop_back();
      gap = normal(change);
    }
    if (!gap) return;
    gaps.push_back(std::move(*gap));
    last_ = change;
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
  /// As the read has it.
  struct Change {
    std::int64_t position = 0;
    int offset = 0;
    int deleted = 0;
    int inserted = 0;
  };

  /// Trimmed and left-aligned.
  [[nodiscard]] std::optional<Gap> normal(Change change) const {
    auto& [position, offset, deleted, inserted] = change;
    for (; std::min(deleted, inserted) > 0 &&
           letters_[offset + inserted - 1] == pile_.letter(position + deleted - 1);
         --deleted)
      --inserted;
    for (; std::min(deleted, inserted) > 0 && letters_[offset] == pile_.letter(position);
         --deleted, --inserted) {
      ++position;
      ++offset;
    }
    const int length = std::max(deleted, inserted);
    if (length == 0 || length > max_indel_bases || !pile_.loaded().contains(position))
      return std::nullopt;
    std::vector<std::uint8_t> letters(letters_.begin() + offset,
                                      letters_.begin() + offset + inserted);
    for (int at = 0; at < deleted; ++at)
      letters.push_back(static_cast<std::uint8_t>(pile_.letter(position + at)));
    if (std::ranges::count(letters, sequence::any_base) > 0) return std::nullopt;
    if (std::min(deleted, inserted) > 0)
      return Gap{position,
                 deleted,
                 {letters.begin(), letters.begin() + inserted},
                 position + deleted,
                 deleted};
    for (; pile_.letter(position - 1) == letters.back(); --position) {
      // NOLINTNEXTLINE(modernize-use-ranges)
      std::rotate(letters.begin(), letters.end() - 1, letters.end());
    }
    Gap gap{position, deleted, {}, position, period_of(letters)};
    while (pile_.letter(gap.reach) == letters[(gap.reach - position) % length]) ++gap.reach;
    if (inserted > 0) gap.inserted = std::move(letters);
    return gap.reach - position <= longest_repeat ? std::optional(std::move(gap)) : std::nullopt;
  }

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
  Change last_;
};
}  // namespace

std::vector<Gap> gaps_of(const Pile& pile, const PackedRead& read) {
  if (read.operation_count < 2 || Pile::trust_in(read) == 0) return {};
  GapFinder finder(pile, read);
  const std::span operations = read.operations();
  read.for_operations([&](Operation operation, std::int64_t position, int offset) {
    const auto length = static_cast<int>(operation.length);
    if (operation.kind == Operation::clip) {
      const bool is_left = offset == 0;
      const Operation beside = operations[is_left ? 1 : operations.size() - 2];
      if (length >= tip_bases && beside.kind == Operation::pairs &&
          (is_left || offset + length == read.length))
        finder.add_for_clip(offset, length, position - (is_left ? length : offset), beside.length);
    } else if (operation.kind == Operation::insertion || operation.kind == Operation::deletion) {
      const int deleted = operation.kind == Operation::deletion ? length : 0;
      if (std::cmp_greater(position, read.position) && std::cmp_less(position + deleted, read.end))
        finder.add(position, offset, length - 2 * deleted);
    }
  });
  return std::move(finder.gaps);
}
}  // namespace whorl::call
