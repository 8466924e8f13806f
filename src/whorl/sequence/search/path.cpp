#include "whorl/sequence/search/path.hpp"

namespace whorl::search {
namespace {
struct Difference {
  std::size_t offset = 0;
  int score = 0;
  bool is_identity = false;  ///< Of ambiguous letters.
};

/// Visits the pairs that are not the same plain base.
template <class Visit>
void for_each_difference(const Rules& rules, const Strands& strands, const Block& block,
                         bool has_ambiguities, const Visit& visit) {
  for (std::size_t done = 0; done < block.length; done += 32) {
    const std::size_t count = std::min<std::size_t>(32, block.length - done);
    const Point at = begin_of(block) + done;
    if (has_ambiguities) {
      std::array<std::uint8_t, 32> across{};
      std::array<std::uint8_t, 32> down{};
      strands.query.unpack(at.query, {across.data(), count});
      strands.subject.unpack(at.subject, {down.data(), count});
      for (std::size_t pair = 0; pair < count; ++pair) {
        if (across[pair] != down[pair] || !std::has_single_bit(across[pair]))
          visit(Difference{done + pair, rules.score(across[pair], down[pair]),
                           across[pair] == down[pair]});
      }
    } else {
      for (std::uint64_t bits = strands.differences(at) & UINT64_MAX >> (64 - 2 * count); bits != 0;
           bits &= bits - 1)
        visit(Difference{done + static_cast<std::size_t>(std::countr_zero(bits)) / 2,
                         -rules.costs.mismatch});
    }
  }
}

/// The letters of each sequence between two blocks.
Point gap_between(const Block& first, const Block& second) {
  return {second.query - end_of(first).query, second.subject - end_of(first).subject};
}

std::int64_t doubled_cost(const Costs& costs, Point gap) {
  const auto letters = static_cast<std::int64_t>(gap.query + gap.subject);
  if (costs.has_linear_gaps()) return letters * (costs.match + 2 * costs.mismatch);
  return 2 * (letters * costs.gap_extend + (gap.query > 0 ? costs.gap_open : 0) +
              (gap.subject > 0 ? costs.gap_open : 0));
}

std::size_t excess(std::size_t value, std::size_t limit) { return value - std::min(value, limit); }

/// The steps from `from` until both sequences have got to `point`.
std::size_t steps_to(Point from, Point point) {
  return std::max(excess(point.query, from.query), excess(point.subject, from.subject));
}

void move_begin(Block& block, std::size_t steps) {
  block = {block.query + steps, block.subject + steps, block.length - steps};
}

std::size_t count_matches(const Strands& strands, const Block& few) {
  const std::uint64_t bits =
      strands.differences(begin_of(few)) & ((std::uint64_t{1} << 2 * few.length) - 1);
  return few.length - static_cast<std::size_t>(std::popcount(bits));
}

/// Blocks of some length grow over the matches beside them, at the cost of their neighbours.
void stretch_blocks(const Strands& strands, Path& path) {
  constexpr std::size_t long_block = 12;
  const Box box = box_of(path);
  std::size_t kept = 0;
  for (std::size_t next = 0; next < path.size();) {
    Block block = path[next++];
    if (block.length >= long_block) {
      const std::size_t before = strands.plain_matches_before(
          begin_of(block), excess(room_between(box.begin, begin_of(block)), 1));
      const std::size_t after =
          strands.plain_matches(end_of(block), excess(room_between(end_of(block), box.end), 1));
      block = {block.query - before, block.subject - before, before + block.length + after};
      for (; kept > 0; --kept) {
        Block& last = path[kept - 1];
        last.length = excess(last.length, steps_to(begin_of(block), end_of(last)));
        if (last.length > 0) break;
      }
      for (; next < path.size(); ++next) {
        move_begin(path[next],
                   std::min(path[next].length, steps_to(begin_of(path[next]), end_of(block))));
        if (path[next].length > 0) break;
      }
    }
    if (kept > 0) path[kept - 1].length += room_between(end_of(path[kept - 1]), begin_of(block));
    path[kept++] = block;
  }
  path.resize(kept);
  tidy(path);
}

/// Gaps in one sequence and then the other, close together, cancel if that costs few matches.
void cancel_gaps(const Strands& strands, Path& path) {
  for (std::size_t middle = 1; middle + 1 < path.size(); ++middle) {
    const Point first = gap_between(path[middle - 1], path[middle]);
    const Point second = gap_between(path[middle], path[middle + 1]);
    const std::size_t common =
        std::min(first.query, second.subject) + std::min(first.subject, second.query);
    const std::size_t columns =
        first.query + first.subject + path[middle].length + second.query + second.subject;
    if (common == 0 || columns >= 12) continue;
    const Block moved{path[middle].query - std::min(first.query, common),
                      path[middle].subject - std::min(first.subject, common),
                      path[middle].length + common};
    if (room_between(begin_of(moved), begin_of(path[middle + 1])) < moved.length) continue;
    if (count_matches(strands, moved) + common >= count_matches(strands, path[middle]))
      path[middle] = moved;
  }
  tidy(path);
}
}  // namespace

void tidy(Path& path) {
  std::size_t kept = 0;
  for (const Block& block : path) {
    if (kept > 0 && end_of(path[kept - 1]) == begin_of(block)) {
      path[kept - 1].length += block.length;
    } else if (block.length > 0) {
      path[kept++] = block;
    }
  }
  path.resize(kept);
}

void cut_before(Path& path, Point point) {
  for (Block& block : path)
    move_begin(block, std::min(block.length, steps_to(begin_of(block), point)));
  std::erase_if(path, [](const Block& block) { return block.length == 0; });
}

void cut_after(Path& path, Point point) {
  for (Block& block : path) block.length = std::min(block.length, steps_to(begin_of(block), point));
  std::erase_if(path, [](const Block& block) { return block.length == 0; });
}

void gather_gaps(const Strands& strands, Path& path) {
  if (path.size() < 2) return;
  stretch_blocks(strands, path);
  cancel_gaps(strands, path);
}

void keep_best_part(const Rules& rules, const Strands& strands, Path& path) {
  if (path.empty()) return;
  const bool has_ambiguities = strands.has_ambiguities(box_of(path));
  const Box records = strands.records_at(begin_of(path.front()));
  std::int64_t sum = 0;  // Doubled.
  std::int64_t best = 0;
  Point begin = begin_of(path.front());
  Box part{begin, begin};
  const auto add = [&](std::int64_t score, Point end) {
    sum += score;
    if (sum > best) part = {begin, end};
    best = std::max(best, sum);
    if (sum < 0) begin = end;
    sum = std::max<std::int64_t>(sum, 0);
  };
  for (const Block* last = nullptr; const Block& block : path) {
    if (last != nullptr)
      add(-doubled_cost(rules.costs, gap_between(*last, block)), begin_of(block));
    last = &block;
    std::size_t done = 0;
    const auto add_matches = [&](std::size_t end) {
      add(2 * static_cast<std::int64_t>(end - done) * rules.costs.match, begin_of(block) + end);
      done = end + 1;
    };
    for_each_difference(rules, strands, block, has_ambiguities, [&](const Difference& pair) {
      add_matches(pair.offset);
      add(std::int64_t{2} * pair.score, begin_of(block) + done);
    });
    add_matches(block.length);
  }
  cut_after(path, part.end);
  cut_before(path, part.begin);
  if (path.empty()) return;
  Block& first = path.front();
  const std::size_t before =
      strands.plain_matches_before(begin_of(first), room_between(records.begin, begin_of(first)));
  first = {first.query - before, first.subject - before, first.length + before};
  path.back().length +=
      strands.plain_matches(end_of(path.back()), room_between(end_of(path.back()), records.end));
}

Counts count_columns(const Rules& rules, const Strands& strands, const Path& path) {
  const bool has_ambiguities = strands.has_ambiguities(box_of(path));
  Counts counts;
  std::int64_t doubled = 0;
  for (const Block* last = nullptr; const Block& block : path) {
    const Point gap = last == nullptr ? Point{} : gap_between(*last, block);
    last = &block;
    counts.gaps += (gap.query > 0 ? 1 : 0) + (gap.subject > 0 ? 1 : 0);
    counts.gap_letters += static_cast<std::uint32_t>(gap.query + gap.subject);
    counts.columns += static_cast<std::uint32_t>(gap.query + gap.subject + block.length);
    counts.identities += static_cast<std::uint32_t>(block.length);
    doubled += 2 * static_cast<std::int64_t>(block.length) * rules.costs.match -
               doubled_cost(rules.costs, gap);
    for_each_difference(rules, strands, block, has_ambiguities, [&](const Difference& pair) {
      doubled += std::int64_t{2} * (pair.score - rules.costs.match);
      counts.identities -= pair.is_identity ? 0 : 1;
    });
  }
  counts.score = static_cast<int>(doubled / 2);
  return counts;
}

Block longest_matches(const Strands& strands, const Block& block, std::size_t enough) {
  Block longest{block.query, block.subject, 0};
  for (std::size_t done = 0; done < block.length && longest.length < enough; ++done) {
    const Point at = begin_of(block) + done;
    std::size_t run = strands.matches(at, std::min(enough, block.length - done));
    const std::size_t plain = run > longest.length ? strands.plain_matches(at, run) : run;
    if (plain > longest.length) longest = {at.query, at.subject, plain};
    // Ambiguous letters are skipped at once, as they may be millions.
    if (plain < run) {
      const Point next = at + plain;
      run = plain - 1 +
            steps_to(next, {strands.query.plain_stretch(next.query).begin,
                            strands.subject.plain_stretch(next.subject).begin});
    }
    done += run;
  }
  return longest;
}
}  // namespace whorl::search
