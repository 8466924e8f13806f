#include "whorl/sequence/search/ungapped.hpp"

namespace whorl::search {
namespace {
struct Reach {
  std::size_t length = 0;
  int score = 0;
};

/// Goes from one mismatch to the next. `run_at(done)` counts the matches there.
template <class RunAt>
Reach extend(const Rules& rules, std::size_t room, const RunAt& run_at) {
  Reach best;
  int score = 0;
  for (std::size_t done = 0; done < room && best.score - score <= rules.ungapped_drop; ++done) {
    const std::size_t run = run_at(done);
    done += run;
    score += static_cast<int>(run) * rules.costs.match;
    if (score > best.score) best = {done, score};
    score -= rules.costs.mismatch;
  }
  return best;
}
}  // namespace

void UngappedHits::add(Point seed) {
  const std::size_t middle = strands_.query.bases() / 2;
  const Range part = batch_.parts[seed.query < middle ? 0 : 1];
  const Point first{part.begin, chunk_.begin};
  const Point end{part.end, chunk_.end};
  if (seed.subject >= strands_.subject.bases()) return;
  Point at =
      seed - strands_.matches_before(seed, std::min<std::size_t>(batch_.numbers.shape.stride - 1,
                                                                 room_between(first, seed)));
  if (const auto last = last_ends_.find(at.diagonal());
      last != last_ends_.end() && last->second > at.subject)
    at = at + (last->second - at.subject);
  if (at.query >= end.query || at.subject >= end.subject) return;

  const std::size_t starts = room_between(at, end);
  const std::size_t run = strands_.matches(
      at, std::min(starts + rules_.word_size - 1,
                   room_between(at, {strands_.query.bases(), strands_.subject.bases()})));
  for (std::size_t done = 0; done + rules_.word_size <= run;) done += try_seed(at + done);
}

std::size_t UngappedHits::try_seed(Point at) {
  const Range* const seedable = batch_.seedable_from(at.query);
  if (seedable == nullptr) return strands_.query.bases();
  if (seedable->begin > at.query) return seedable->begin - at.query;
  const Range down = strands_.subject.plain_stretch(at.subject);
  if (down.begin > at.subject) return down.begin - at.subject;
  if (const std::size_t room = room_between(at, {seedable->end, down.end}); room < rules_.word_size)
    return room;

  const Range across = strands_.query.plain_stretch(at.query);
  const std::size_t behind = room_between({across.begin, down.begin}, at);
  const std::size_t ahead = room_between(at, {across.end, down.end});
  const Reach left = extend(rules_, behind, [&](std::size_t done) {
    return strands_.matches_before(at - done, behind - done);
  });
  const Reach right = extend(
      rules_, ahead, [&](std::size_t done) { return strands_.matches(at + done, ahead - done); });
  const int score = left.score + right.score;
  if (score >= rules_.trigger || score >= batch_.least_score(strands_, at.query)) {
    const Point begin = at - left.length;
    hits_.push_back({{begin.query, begin.subject, left.length + right.length},
                     static_cast<std::uint32_t>(left.length),
                     score});
    last_ends_[at.diagonal()] = at.subject + right.length;
  }
  return right.length;
}
}  // namespace whorl::search
