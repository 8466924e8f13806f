#include "whorl/sequence/search/protein/seg.hpp"

#include <array>
#include <cmath>

namespace whorl::search::protein {
namespace {
using Letters = std::span<const std::uint8_t>;
using sequence::amino_acids;
constexpr std::size_t most_trimmed = 50;
constexpr std::size_t most_unknown = 2;

/// In fixed point, so that sums don't depend on their order, and equal stretches tie.
std::int64_t fixed_log(std::size_t count) {
  const auto exact = [](std::size_t of) {
    return std::llround(std::log(static_cast<double>(of)) * 0x1p30);
  };
  static const auto small = [&] {
    std::array<std::int64_t, 1024> logs{};
    for (std::size_t of = 1; of < logs.size(); ++of) logs[of] = exact(of);
    return logs;
  }();
  return count < small.size() ? small[count] : exact(count);
}

/// The chance that random letters have counts like those of a stretch.
class Likelihood {
 public:
  explicit Likelihood(std::size_t most_letters) : acids_with_(most_letters + 1) {
    acids_with_[0] = amino_acids;
  }

  void add(std::uint8_t letter) {
    log_ += fixed_log(++length_) - fixed_log(amino_acids);
    if (letter >= amino_acids) return;
    const std::size_t count = ++counts_[letter];
    log_ +=
        fixed_log(acids_with_[count - 1]--) - fixed_log(++acids_with_[count]) - fixed_log(count);
  }
  void remove(std::uint8_t letter) {
    log_ -= fixed_log(length_--) - fixed_log(amino_acids);
    if (letter >= amino_acids) return;
    const std::size_t count = counts_[letter]--;
    log_ -=
        fixed_log(++acids_with_[count - 1]) - fixed_log(acids_with_[count]--) - fixed_log(count);
  }
  [[nodiscard]] std::int64_t log() const { return log_; }

 private:
  std::array<std::size_t, amino_acids> counts_{};
  std::vector<std::size_t> acids_with_;  // By count.
  std::size_t length_ = 0;
  std::int64_t log_ = 0;
};

/// The least likely part; of equals, the longest and then the first.
Range trimmed(Letters letters, Range stretch) {
  Likelihood from_first(stretch.size());
  for (std::size_t at = stretch.begin; at < stretch.end; ++at) from_first.add(letters[at]);
  Likelihood part = from_first;
  Range best = stretch;
  std::int64_t least = INT64_MAX;
  const std::size_t shortest = std::max(stretch.size(), most_trimmed + 1) - most_trimmed + 1;
  for (std::size_t begin = stretch.begin; begin + shortest <= stretch.end;
       from_first.remove(letters[begin++])) {
    part = from_first;
    for (std::size_t end = stretch.end; begin + shortest <= end; part.remove(letters[--end])) {
      if (part.log() > least || (part.log() == least && end - begin <= best.size())) continue;
      least = part.log();
      best = {begin, end};
    }
  }
  return best;
}

/// In bits, by a window's first letter. One with too many unknown letters has no limit.
std::vector<float> entropies(Letters letters, std::size_t window) {
  std::array<std::int64_t, 32> gains{};  // Of count × log(count), with the next letter.
  for (std::size_t count = 0; count < window; ++count)
    gains[count] = static_cast<std::int64_t>(count + 1) * fixed_log(count + 1) -
                   static_cast<std::int64_t>(count) * fixed_log(count);
  std::array<std::size_t, 32> counts{};
  std::size_t known = 0;
  std::int64_t sum = 0;
  std::vector<float> bits;
  bits.reserve(letters.size());
  for (std::size_t at = 0; at < letters.size(); ++at) {
    if (letters[at] < amino_acids) {
      sum += gains[counts[letters[at]]++];
      ++known;
    }
    if (at + 1 < window) continue;
    const auto total = static_cast<std::int64_t>(known);
    bits.push_back(known + most_unknown < window
                       ? HUGE_VALF
                       : static_cast<float>(total * fixed_log(known) - sum) /
                             static_cast<float>(total * fixed_log(2)));
    if (const std::uint8_t first = letters[at + 1 - window]; first < amino_acids) {
      sum -= gains[--counts[first]];
      --known;
    }
  }
  return bits;
}

/// `windows` are those of `bits` to look at.
std::vector<Range> find(Letters letters, const std::vector<float>& bits, Range windows,
                        const SegSettings& settings) {  // NOLINT(misc-no-recursion)
  std::vector<Range> found;
  for (std::size_t at = windows.begin; at < windows.end; ++at) {
    if (bits[at] > settings.low) continue;
    Range run{at, at + 1};
    while (run.begin > windows.begin && bits[run.begin - 1] <= settings.high) --run.begin;
    while (run.end < windows.end && bits[run.end] <= settings.high) ++run.end;
    const Range part = trimmed(letters, {run.begin, run.end - 1 + settings.window});
    if (at + settings.window <= part.begin) {
      // Trimming has lost the window that began it. BLAST+ keeps only the last of what is there.
      const auto before =
          find(letters, bits, {run.begin, part.begin - settings.window + 1}, settings);
      if (!before.empty()) found.push_back(before.back());
    }
    found.push_back(part);
    windows.begin = std::min(run.end, part.end);
    at = windows.begin - 1;
  }
  return found;
}
}  // namespace

std::vector<Range> find_seg(Letters letters, const SegSettings& settings) {
  const std::vector<float> bits = entropies(letters, settings.window);
  std::vector<Range> parts = find(letters, bits, {0, bits.size()}, settings);
  std::ranges::sort(parts, {}, &Range::begin);
  std::vector<Range> joined;
  for (const Range part : parts) {
    if (joined.empty() || joined.back().end < part.begin) joined.push_back(part);
    joined.back().end = std::max(joined.back().end, part.end);
  }
  return joined;
}

std::vector<std::uint8_t> masked(Letters letters, const SegSettings& settings) {
  std::vector<std::uint8_t> copy(letters.begin(), letters.end());
  for (const Range part : find_seg(letters, settings))
    std::fill_n(&copy[part.begin], part.size(), sequence::residue('X'));
  return copy;
}
}  // namespace whorl::search::protein
