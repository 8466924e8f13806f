#include "whorl/sequence/search/protein/pair_search.hpp"

#include "whorl/sequence/search/protein/glance.hpp"
#include "whorl/sequence/search/protein/seg.hpp"

namespace whorl::search::protein {
namespace {
Scheme plain_scheme(const Rules& rules) {
  sequence::ScoreTable<std::int16_t> scores{};
  for (std::size_t row = 0; row < scores.size(); ++row)
    std::ranges::copy(rules.matrix.scores[row], scores[row].begin());
  return {scores, rules.significance.gapped.gap_open, rules.significance.gapped.gap_extend};
}

/// The anchor's letter is on the left one.
std::array<Extension::Side, 2> sides_of(Letters letters, std::size_t anchor) {
  return {
      {{&letters[anchor], -1, anchor + 1}, {&letters[anchor] + 1, 1, letters.size() - anchor - 1}}};
}

bool share_an_end(const Box& one, const Box& other) {
  return one.begin == other.begin || one.end == other.end;
}

/// Whether it begins or ends within the other, and on the diagonal that the other does.
bool nearly_shares_an_end(const Box& one, const Box& other) {
  return std::ranges::any_of(std::array{&Box::begin, &Box::end}, [&](auto corner) {
    return other.holds({one.*corner, one.*corner}) &&
           (one.*corner).diagonal() == (other.*corner).diagonal();
  });
}

/// Sorts them as BLAST+ does, and drops each for which is_needless(it, a better one).
template <class Candidate, class Test>
void keep_the_best(std::vector<Candidate>& candidates, const Test& is_needless) {
  std::ranges::stable_sort(candidates, [](const Candidate& one, const Candidate& other) {
    const auto key = [](const Candidate& own, const Candidate& rival) {
      return std::tie(rival.score, own.box.begin.subject, rival.box.end.subject,
                      own.box.begin.query, rival.box.end.query);
    };
    return key(one, other) < key(other, one);
  });
  auto kept = candidates.begin();
  for (Candidate& candidate : candidates) {
    if (std::none_of(candidates.begin(), kept, [&](const Candidate& better) {
          return is_needless(candidate.box, better.box);
        }))
      std::swap(*kept++, candidate);
  }
  candidates.erase(kept, candidates.end());
}
}  // namespace

PairSearch::PairSearch(const Rules& rules, const Queries& queries,
                       const sequence::Residues& database, const Memory& memory,
                       std::function<void()> pause)
    : rules_(rules),
      queries_(queries),
      database_(database),
      pause_(std::move(pause)),
      plain_(plain_scheme(rules)),
      adjuster_(rules),
      left_(memory),
      right_(memory) {}

// BLAST's, since it decides between alignments that score alike: the middle of the best few
// letters.
Point PairSearch::anchor_of(const Block& block) const {
  constexpr std::size_t window = 11;
  if (block.length <= window) return begin_of(block) + block.length / 2;
  const auto score = [&](std::size_t at) {
    return plain_.scores[query_[block.query + at]][subject_[block.subject + at]];
  };
  int best = 0;
  std::size_t middle = 0;
  int sum = 0;
  for (std::size_t at = 0; at < block.length; ++at) {
    sum += score(at) - (at >= window ? score(at - window) : 0);
    if (at + 1 >= window && sum > best) middle = at - window / 2;
    if (at + 1 >= window) best = std::max(best, sum);
  }
  return begin_of(block) + middle;
}

int PairSearch::extend(const Scheme& scheme, Letters subject, Point anchor, int drop) {
  pause_();
  const auto across = sides_of(query_, anchor.query);
  const auto down = sides_of(subject, anchor.subject);
  return left_.run(scheme, across[0], down[0], drop) + right_.run(scheme, across[1], down[1], drop);
}

bool PairSearch::is_promising(Point anchor, int drop) const {
  const int score = Glance{&rules_.matrix.scores,
                           plain_.gap_open,
                           plain_.gap_extend,
                           drop,
                           sides_of(query_, anchor.query),
                           sides_of(subject_, anchor.subject)}
                        .score();
  return score == Glance::high || evalue(score) <= rules_.sketch_evalue;
}

Path PairSearch::trace(Point anchor) const {
  const Point next = anchor + 1;
  Path path;
  left_.trace(path);
  for (Block& block : path)
    block = {next.query - end_of(block).query, next.subject - end_of(block).subject, block.length};
  const std::size_t before = path.size();
  right_.trace(path);
  const std::span after = std::span(path).subspan(before);
  std::ranges::reverse(after);
  for (Block& block : after)
    block = {next.query + block.query, next.subject + block.subject, block.length};
  tidy(path);
  return path;
}

std::size_t PairSearch::sketch(std::size_t query, std::size_t subject,
                               std::span<const Start> starts) {
  query_record_ = query;
  subject_record_ = subject;
  query_ = queries_.scored.subspan(queries_.all.range_of(query).begin,
                                   queries_.all.range_of(query).size());
  subject_ = database_.of(subject);
  sketches_.clear();
  const auto drop = static_cast<int>(rules_.from_bits(15));
  for (const Start& start : starts) {
    const Box box{begin_of(start.block), end_of(start.block)};
    if (std::ranges::any_of(sketches_, [&](const Candidate& sketch) {
          return sketch.score >= start.score && sketch.box.holds(box);
        }))
      continue;
    const Point anchor = anchor_of(start.block);
    if (!is_promising(anchor, drop)) continue;
    const int score = extend(plain_, subject_, anchor, drop);
    if (evalue(score) > rules_.sketch_evalue) continue;
    const Point next = anchor + 1;
    const Point behind = left_.end();
    const Point ahead = right_.end();
    sketches_.push_back({{{next.query - behind.query, next.subject - behind.subject},
                          {next.query + ahead.query, next.subject + ahead.subject}},
                         score,
                         anchor});
  }
  keep_the_best(sketches_, share_an_end);
  if (!sketches_.empty() &&
      evalue(sketches_.front().score) > rules_.needed_before_adjustment(rules_.options.evalue))
    sketches_.clear();
  return sketches_.size();
}

bool PairSearch::is_dense(const Candidate& sketch) const {
  return sketch.box.end.subject - sketch.box.begin.subject + 1 >=
             std::min<std::size_t>(query_.size(), 50) &&
         sketch.score >= rules_.from_bits(1.74) *
                             static_cast<double>(room_between(sketch.box.begin, sketch.box.end));
}

bool PairSearch::is_nearly_identical(const Candidate& sketch) {
  extend(plain_, subject_, sketch.anchor, static_cast<int>(rules_.from_bits(15)));
  std::size_t identities = 0;
  for (const Block& block : trace(sketch.anchor)) {
    for (std::size_t at = 0; at < block.length; ++at)
      identities += query_[block.query + at] == subject_[block.subject + at] ? 1 : 0;
  }
  return 100 * identities > 95 * room_between(sketch.box.begin, sketch.box.end);
}

PairSearch::View PairSearch::view_of(bool is_masked) {
  if (rules_.adjustment == Adjustment::none) return {subject_, plain_};
  if (is_masked && std::exchange(masked_record_, subject_record_) != subject_record_)
    masked_ = masked(subject_, subject_seg);
  const Letters subject = is_masked ? masked_ : subject_;
  const auto matrix = adjuster_.adjust(Composition(query_), Composition(subject));
  if (!matrix) return {};
  return {subject, Scheme(matrix->scores, fineness * plain_.gap_open, fineness * plain_.gap_extend),
          matrix->method};
}

void PairSearch::keep_if_distinct(Candidate candidate) {
  const auto hides_it = [&](const Candidate& other) {
    return other.score >= candidate.score &&
           (other.is_masked == candidate.is_masked ? share_an_end : nearly_shares_an_end)(
               candidate.box, other.box);
  };
  if (std::ranges::any_of(alignments_, hides_it)) return;
  std::erase_if(alignments_,
                [&](const Candidate& other) { return share_an_end(candidate.box, other.box); });
  alignments_.push_back(std::move(candidate));
}

Found PairSearch::describe(const Candidate& alignment, int unit) const {
  Found found{query_record_,
              subject_record_,
              alignment.box,
              evalue(static_cast<double>(alignment.score) / unit),
              {(alignment.score + unit / 2) / unit}};
  found.adjustment = static_cast<std::uint32_t>(alignment.method);
  const Letters query = queries_.all.of(query_record_);
  for (Point last = alignment.box.begin; const Block& block : alignment.path) {
    for (const std::size_t gap : {block.query - last.query, block.subject - last.subject}) {
      found.counts.gaps += gap > 0 ? 1 : 0;
      found.counts.gap_letters += static_cast<std::uint32_t>(gap);
    }
    for (Point at = begin_of(block); at != end_of(block); at = at + 1) {
      const bool is_same = query[at.query] == subject_[at.subject];
      found.counts.identities += is_same ? 1 : 0;
      found.positives +=
          is_same || plain_.scores[query[at.query]][subject_[at.subject]] > 0 ? 1 : 0;
      ++found.counts.columns;
    }
    last = end_of(block);
  }
  found.counts.columns += found.counts.gap_letters;
  return found;
}

void PairSearch::finish(std::vector<Found>& found, std::vector<Block>& blocks) {
  if (sketches_.empty()) return;
  const bool is_adjusted = rules_.adjustment != Adjustment::none;
  const int unit = is_adjusted ? fineness : 1;
  const bool may_stay_unmasked =
      !is_adjusted ||
      (std::ranges::any_of(sketches_, [&](const Candidate& sketch) { return is_dense(sketch); }) &&
       is_nearly_identical(sketches_.front()));
  const double margin_to_hide = is_adjusted ? unit * rules_.from_bits(2) : 0;
  std::array<std::optional<View>, 2> views;
  alignments_.clear();
  for (const Candidate& sketch : sketches_) {
    if (std::ranges::any_of(alignments_, [&](const Candidate& other) {
          return other.score >= unit * sketch.score + margin_to_hide && other.box.holds(sketch.box);
        }))
      continue;
    const bool is_masked = is_adjusted && !(may_stay_unmasked && is_dense(sketch));
    std::optional<View>& view = views[is_masked ? 1 : 0];
    if (!view) view = view_of(is_masked);
    if (!view->scheme) continue;
    extend(*view->scheme, view->subject, sketch.anchor,
           static_cast<int>(unit * rules_.from_bits(25)));
    Path path = trace(sketch.anchor);
    if (path.empty()) continue;
    keep_if_distinct({box_of(path), view->scheme->score(path, query_, view->subject), sketch.anchor,
                      is_masked, view->method, std::move(path)});
  }
  keep_the_best(alignments_, [](const Box& one, const Box& better) { return better.holds(one); });

  const double before = evalue(sketches_.front().score);
  for (const Candidate& alignment : alignments_) {
    Found hit = describe(alignment, unit);
    if (hit.evalue > rules_.options.evalue || before > rules_.needed_before_adjustment(hit.evalue))
      continue;
    hit.blocks.begin = blocks.size();
    for (const Block& block : rules_.options.wants_blocks ? alignment.path : Path())
      blocks.push_back(
          {block.query - hit.box.begin.query, block.subject - hit.box.begin.subject, block.length});
    hit.blocks.end = blocks.size();
    found.push_back(hit);
  }
}
}  // namespace whorl::search::protein
