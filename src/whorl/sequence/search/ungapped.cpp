#include "whorl/sequence/search/ungapped.hpp"

namespace whorl::search {
namespace {
struct Reach {
  std::size_t length = 0;
  int score = 0;
};

int pair_score(const Rules& rules, const Strands& strands, Point at) {
  std::uint8_t across = 0;
  std::uint8_t down = 0;
  strands.query.unpack(at.query, {&across, 1});
  strands.subject.unpack(at.subject, {&down, 1});
  return std::has_single_bit(down) ? rules.score(across, down) : -rules.costs.mismatch;
}

/// Goes from one mismatch to the next, for `room` steps at most. The first `plain` have no
/// ambiguous letter.
template <bool is_forward>
Reach extend(const Rules& rules, const Strands& strands, Point from, std::size_t plain,
             std::size_t room) {
  Reach best;
  int score = 0;
  for (std::size_t done = 0; best.score - score <= rules.ungapped_drop; ++done) {
    const Point at = is_forward ? from + done : from - done;
    const std::size_t run = done < plain
                                ? (is_forward ? strands.matches(at, plain - done)
                                              : strands.matches_before(at, plain - done))
                                : (is_forward ? strands.plain_matches(at, room - done)
                                              : strands.plain_matches_before(at, room - done));
    done += run;
    score += static_cast<int>(run) * rules.costs.match;
    if (score > best.score) best = {done, score};
    if (done == room) break;
    score += done < plain ? -rules.costs.mismatch
                          : pair_score(rules, strands, is_forward ? from + done : from - done - 1);
  }
  return best;
}
}  // namespace

void UngappedHits::add(Point seed) {
  const std::size_t middle = strands_.query.letters() / 2;
  const Range part = batch_.parts[seed.query < middle ? 0 : 1];
  const Point first{part.begin, chunk_.begin};
  const Point end{part.end, chunk_.end};
  if (seed.subject >= strands_.subject.letters()) return;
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
                   room_between(at, {strands_.query.letters(), strands_.subject.letters()})));
  for (std::size_t done = 0; done + rules_.word_size <= run;) done += try_seed(at + done);
}

std::size_t UngappedHits::try_seed(Point at) {
  const Range* const seedable = batch_.seedable_from(at.query);
  if (seedable == nullptr) return strands_.query.letters();
  if (seedable->begin > at.query) return seedable->begin - at.query;
  const Range down = strands_.subject.plain_stretch(at.subject);
  if (down.begin > at.subject) return down.begin - at.subject;
  if (const std::size_t room = room_between(at, {seedable->end, down.end}); room < rules_.word_size)
    return room;

  const Range across = strands_.query.plain_stretch(at.query);
  const Box records = strands_.records_at(at);
  const Reach left =
      extend<false>(rules_, strands_, at, room_between({across.begin, down.begin}, at),
                    room_between(records.begin, at));
  const Reach right = extend<true>(rules_, strands_, at, room_between(at, {across.end, down.end}),
                                   room_between(at, records.end));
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
