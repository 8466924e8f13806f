#include "whorl/sequence/search/greedy.hpp"

#include <cstring>

namespace whorl::search {
namespace {
constexpr int unreached = -2;

/// Has bits in each byte of eight letters that are not the same base. Past the end, all do.
std::uint64_t differences(const std::uint8_t* query, const std::uint8_t* subject) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  std::uint64_t across = 0;
  std::uint64_t down = 0;
  std::memcpy(&across, query, 8);
  std::memcpy(&down, subject, 8);
  return (across ^ down) | ((across | ones << 7) & (across - ones));
}

[[gnu::noinline]] int long_run(Flanks& flanks, Point from) {
  for (Point at = from;; at = at + 8) {
    flanks.query.prepare(at.query + 8);
    flanks.subject.prepare(at.subject + 8);
    if (const auto bits =
            differences(flanks.query.letters() + at.query, flanks.subject.letters() + at.subject);
        bits != 0)
      return static_cast<int>(at.query - from.query) + std::countr_zero(bits) / 8;
  }
}

Point point_at(int diagonal, int reach) {
  const int across = reach + diagonal;
  return {static_cast<std::size_t>(across), static_cast<std::size_t>(reach)};
}

/// The live diagonals of a front.
struct Span {
  int lowest = 0;
  int highest = 0;
  bool ends_query = false;
  bool ends_subject = false;
  int extent = 0;  ///< The most letters of both sequences, on the diagonal `leader`.
  int leader = 0;
};

/// Points with fewer letters than `least_extent` are dropped.
void advance(Flanks& flanks, const int* last, int* next, int least_extent, Span& span) {
  const auto size_of = [](const Flank& flank) {
    return static_cast<int>(std::min<std::size_t>(flank.size(), INT32_MAX));
  };
  const int query_size = size_of(flanks.query);
  const int subject_size = size_of(flanks.subject);
  const std::uint8_t* query = flanks.query.letters();
  const std::uint8_t* subject = flanks.subject.letters();
  Span now = span;
  now.extent = 0;
  for (int diagonal = span.lowest; diagonal <= span.highest; ++diagonal) {
    int reach = std::max(std::max(last[diagonal + 1], last[diagonal]) + 1, last[diagonal - 1]);
    if (reach < 0 || 2 * reach + diagonal < least_extent || reach > subject_size ||
        reach + diagonal > query_size) {
      next[diagonal] = unreached;
      if (diagonal == now.lowest) ++now.lowest;
      continue;
    }
    now.highest = diagonal;
    if (const auto bits = differences(query + reach + diagonal, subject + reach); bits != 0) {
      reach += std::countr_zero(bits) / 8;
    } else {
      reach += long_run(flanks, point_at(diagonal, reach));
      query = flanks.query.letters();
      subject = flanks.subject.letters();
    }
    next[diagonal] = reach;
    now.leader = 2 * reach + diagonal > now.extent ? diagonal : now.leader;
    now.extent = std::max(now.extent, 2 * reach + diagonal);
    if (reach == subject_size) [[unlikely]] {
      now.lowest = diagonal + 1;
      now.ends_subject = true;
    }
    if (reach + diagonal == query_size) [[unlikely]] {
      now.highest = diagonal - 1;
      now.ends_query = true;
    }
  }
  span = now;
}
}  // namespace

Extension Greedy::extend(Flanks& flanks, int drop) {
  const std::int64_t match = costs_.match;
  const std::int64_t difference = 2 * (match + costs_.mismatch);
  const std::int64_t doubled_drop = 2 * std::int64_t{drop};
  const auto lag = static_cast<std::size_t>((doubled_drop + match) / difference + 1);
  reaches_.shorten(0);
  fronts_.shorten(0);
  const int start = long_run(flanks, {});
  reaches_.append(std::array{unreached, unreached, start, unreached, unreached});
  fronts_.push_back({2, 2 * match * start});
  best_front_ = 0;
  best_diagonal_ = 0;
  best_reach_ = start;
  Span span{-1, 1, false, false, 2 * start};
  for (bool goes_on = std::cmp_less(start, std::min(flanks.query.size(), flanks.subject.size()));
       goes_on;) {
    const std::size_t count = fronts_.size();
    const auto cost = static_cast<std::int64_t>(count) * difference;
    const std::int64_t least = (count < lag ? 0 : fronts_[count - lag].best) + cost - doubled_drop;
    const int width = span.highest - span.lowest + 5;
    const Front last = fronts_.back();
    const std::ptrdiff_t origin = std::ssize(reaches_) + 2 - span.lowest;
    reaches_.extend(static_cast<std::size_t>(width));
    int* const before = reaches_.begin() + last.origin;
    before[span.lowest - 1] = before[span.lowest] = before[span.highest] =
        before[span.highest + 1] = unreached;
    // No point is further than the leader, which long_run has prepared for if it went far.
    const int reach = span.extent + 2;
    flanks.query.prepare(static_cast<std::size_t>(std::max(0, reach + span.highest) / 2) + 16);
    flanks.subject.prepare(static_cast<std::size_t>(std::max(0, reach - span.lowest) / 2) + 16);
    const int furthest = span.extent;
    advance(flanks, before, reaches_.begin() + origin,
            static_cast<int>((least + match - 1) / match), span);
    const std::int64_t score = span.extent * match - cost;
    if (score >= last.best) {
      best_front_ = count;
      best_diagonal_ = span.leader;
      best_reach_ = (span.extent - span.leader) / 2;
    }
    fronts_.push_back({origin, std::max(score, last.best)});
    span.extent = std::max(span.extent, furthest);
    goes_on = span.lowest <= span.highest;
    span.lowest -= span.ends_subject ? 0 : 1;
    span.highest += span.ends_query ? 0 : 1;
  }
  return {point_at(best_diagonal_, best_reach_), static_cast<int>(fronts_.back().best)};
}

void Greedy::trace(Path& path) const {
  int diagonal = best_diagonal_;
  int end = best_reach_;
  const auto add = [&](int begin) {
    const Point first = point_at(diagonal, begin);
    if (begin < end)
      path.push_back({first.query, first.subject, static_cast<std::size_t>(end - begin)});
  };
  for (std::size_t front = best_front_; front-- > 0;) {
    const int* const before = reaches_.begin() + fronts_[front].origin + diagonal;
    if (before[-1] > std::max(before[0], before[1])) {
      add(before[-1]);
      end = before[-1];
      --diagonal;
    } else if (before[0] <= before[1]) {
      add(before[1] + 1);
      end = before[1];
      ++diagonal;
    }
  }
  add(0);
}
}  // namespace whorl::search
