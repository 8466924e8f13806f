#include "whorl/sql/execute/join_table.hpp"

#include <bit>
#include <numeric>

#include "whorl/core/bisect.hpp"
#include "whorl/primitives/tiles.hpp"
#include "whorl/sql/execute/order.hpp"

namespace whorl::sql {
namespace {
constexpr std::uint32_t none = GroupTable::none;
constexpr std::size_t bits_per_level = 4;

/// As first_where(), in steps that double from `near`. So sorted probes pass over a run only once.
template <class Test>
std::size_t gallop(Range range, std::size_t near, const Test& test) {
  if (!range.contains(near)) return first_where(range, test);
  if (test(near))
    return near == range.begin || !test(near - 1) ? near : first_where({range.begin, near}, test);
  std::size_t step = 1;
  for (; near + step < range.end && !test(near + step); step *= 2) near += step;
  return first_where({near + 1, std::min(near + step, range.end)}, test);
}
}  // namespace

JoinTable::JoinTable(Batch rows, JoinKeys keys, std::shared_ptr<const KeySet> first_key,
                     const Memory& memory)
    : rows_(std::move(rows)),
      keys_(std::move(keys)),
      bits_(std::move(first_key)),
      order_(rows_.rows, memory) {
  Buffer<std::uint32_t> run_of(rows_.rows, memory);
  starts_ = Buffer<std::uint32_t>(number_runs(run_of, memory) + 1, memory);
  memory.for_runs(rows_.rows, [&](Range some) {
    for (std::size_t row = some.begin; row < some.end; ++row) ++starts_[run_of[row]];
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  memory.for_runs(rows_.rows, [&](Range some) {
    for (std::size_t row = rows_.rows - some.begin; row-- > rows_.rows - some.end;)
      order_[--starts_[run_of[row]]] = row;
  });
  if (!keys_.bounds.empty() && rows_.rows > 16 * runs()) sort_runs(run_of, memory);
}

std::size_t JoinTable::number_runs(Buffer<std::uint32_t>& runs, const Memory& memory) {
  if (keys_.build.empty()) return rows_.rows > 0 ? 1 : 0;
  const Batch keys = rows_.arranged(keys_.build);
  if (keys_.build.size() == 1 && keys.columns[0].type.is_word() && !bits_) {
    Cluster alone;
    bits_ = std::make_shared<KeySet>(alone, keys.columns[0], false, memory);
  }
  if (bits_ && (keys_.build.size() > 1 || !bits_->is_exact())) bits_.reset();
  if (bits_) {
    counts_.resize(bits_->bits().size() + 1);
    primitives::detail::vectorised([&] {
      for (std::size_t at = 0; at + 1 < counts_.size(); ++at)
        counts_[at + 1] = counts_[at] + std::popcount(bits_->bits()[at]);
    });
  }
  std::size_t count = 0;
  for (std::size_t first = 0; first < keys.rows; first += batch_rows) {
    const Batch some = keys.slice(first, std::min(batch_rows, keys.rows - first));
    const Picks own = bits_ ? runs_by_bits(some.columns[0], counts_.back()) : groups_.insert(some);
    count = std::max<std::size_t>(count, std::ranges::max(own) + 1);
    std::ranges::copy(own, &runs[first]);
    memory.relax();
  }
  return count;
}

Picks JoinTable::runs_by_bits(const Vector& values, std::uint32_t of_null) const {
  Picks runs(values.size);
  primitives::detail::vectorised([&, cells = values.cells<Word>(), bits = bits_->bits().data(),
                                  counts = counts_.data(), out = runs.data()] {
    for (std::size_t row = 0, count = values.size; row < count; ++row) {
      const std::uint64_t place = bits_->place_of(cells[row]);
      const std::uint64_t up_to_it = bits[place / 64] << (63 - place % 64);
      const auto if_absent = static_cast<std::uint32_t>((up_to_it >> 63) - 1);
      out[row] = (counts[place / 64] + std::popcount(up_to_it) - 1) | if_absent;
    }
  });
  for (std::size_t row = 0; values.nulls && row < values.size; ++row) {
    if (values.is_null(row)) runs[row] = of_null;
  }
  return runs;
}

void JoinTable::sort_runs(const Buffer<std::uint32_t>& runs, const Memory& memory) {
  const Vector numbers = large_vector(Kind::bigint, rows_.rows, false, memory);
  std::ranges::copy(runs, numbers.cells<Word>());
  order_ = sorted_rows({rows_.rows, {numbers, rows_.columns[keys_.bounds[0].build]}}, {{0}, {1}},
                       memory);
  for (const JoinKeys::Bound& bound : keys_.bounds) {
    Buffer<std::uint64_t>& words = envelopes_.emplace_back(rows_.rows, memory);
    memory.for_runs(rows_.rows, [&](Range some) {
      const Batch values{some.size(),
                         {rows_.columns[bound.build].take({&order_[some.begin], some.size()})}};
      std::ranges::copy(leading_words(values, {0, false, bound.is_lower}), &words[some.begin]);
    });
    if (envelopes_.size() == 2) find_peaks(words, bound.is_lower, memory);
    for (std::size_t run = 0; run < this->runs(); ++run) {
      const std::span own(words.data() + starts_[run], words.data() + starts_[run + 1]);
      bound.is_lower
          ? void(std::partial_sum(own.begin(), own.end(), own.begin(), std::ranges::max))
          : void(std::partial_sum(own.rbegin(), own.rend(), own.rbegin(), std::ranges::min));
    }
  }
}

void JoinTable::find_peaks(std::span<const std::uint64_t> words, bool is_lower,
                           const Memory& memory) {
  std::ranges::transform(words, peaks_.emplace_back(words.size(), memory).begin(),
                         [=](std::uint64_t word) { return is_lower ? word : ~word; });
  while (peaks_.back().size() > 1) {
    const std::span<const std::uint64_t> below = peaks_.back();
    Buffer<std::uint64_t> level(divide_up(below.size(), 1 << bits_per_level), memory);
    for (std::size_t at = 0; at < below.size(); ++at)
      level[at >> bits_per_level] = std::max(level[at >> bits_per_level], below[at]);
    peaks_.push_back(std::move(level));
  }
}

std::vector<std::uint64_t> JoinTable::thresholds(const Batch& probe) const {
  if (peaks_.empty()) return {};
  return leading_words(probe, {keys_.bounds[1].probe, !keys_.bounds[1].is_lower});
}

std::size_t JoinTable::skip(Range places, std::uint64_t threshold) const {
  std::size_t place = places.begin;
  while (place < places.end && peaks_[0][place] < threshold) {
    std::size_t level = 0;
    while (level + 1 < peaks_.size() &&
           peaks_[level + 1][place >> (level + 1) * bits_per_level] < threshold)
      ++level;
    place = ((place >> level * bits_per_level) + 1) << level * bits_per_level;
  }
  return place;
}

JoinTable::Found JoinTable::find(const Batch& probe) const {
  if (runs() == 0) return {};
  const Batch keys = probe.arranged(keys_.probe);
  Found found{Picks(probe.rows)};
  if (bits_) {
    found.runs = runs_by_bits(keys.columns[0], counts_.back() < runs() ? counts_.back() : none);
  } else {
    found.runs = keys.columns.empty() ? Picks(probe.rows) : groups_.find(keys);
  }
  for (std::size_t at = 0; at < keys.columns.size(); ++at) {
    for (std::size_t row = 0; keys.columns[at].nulls && !keys_.matches_null[at] && row < probe.rows;
         ++row) {
      if (keys.columns[at].is_null(row)) found.runs[row] = none;
    }
  }
  std::size_t kept = 0;
  for (std::uint32_t row = 0; row < probe.rows; ++row) {
    const std::uint32_t run = found.runs[row];
    found.rows[kept] = row;
    found.runs[kept] = run;
    kept += run != none ? 1 : 0;
  }
  found.rows.resize(kept);
  found.runs.resize(kept);
  return found;
}

std::vector<Range> JoinTable::candidates(const Batch& probe, const Found& found) const {
  std::vector<Range> ranges(found.runs.size());
  for (std::size_t at = 0; at < ranges.size(); ++at)
    ranges[at] = {starts_[found.runs[at]], starts_[found.runs[at] + 1]};
  for (std::size_t index = 0; index < envelopes_.size(); ++index) {
    const JoinKeys::Bound& bound = keys_.bounds[index];
    const std::uint64_t* const envelope = envelopes_[index].data();
    const auto words = leading_words(probe, {bound.probe, false, !bound.is_lower});
    for (std::size_t at = 0, last = 0; at < ranges.size(); ++at) {
      const std::uint64_t word = words[found.rows[at]];
      last = gallop(ranges[at], last, [&](std::size_t place) {
        return bound.is_lower ? envelope[place] >= word : envelope[place] > word;
      });
      (bound.is_lower ? ranges[at].begin : ranges[at].end) = last;
    }
  }
  return ranges;
}

const char* JoinTable::method() const {
  if (!envelopes_.empty()) return "sort-merge";
  return keys_.build.empty() ? "nested loops" : bits_ ? "hash, with keys as places" : "hash";
}
}  // namespace whorl::sql
