#include "whorl/sequence/search/gapped.hpp"

namespace whorl::search {
GappedSearch::GappedSearch(const Rules& rules, const Strands& strands, const Memory& memory,
                           std::function<void()> pause)
    : rules_(rules),
      strands_(strands),
      pause_(std::move(pause)),
      aligner_(rules, strands, memory),
      cover_(rules.separation, memory),
      sketches_(memory),
      anchors_(memory),
      alignments_(memory),
      blocks_(memory) {}

// The anchors are BLAST's, since they decide between alignments that score alike.
Point GappedSearch::first_anchor(const UngappedHit& hit, const Box& records) const {
  if (rules_.costs.has_linear_gaps()) return begin_of(hit.block) + hit.block.length / 2;
  const std::size_t offset = hit.seed_offset + (hit.seed_offset + 8 <= hit.block.length ? 3 : 0);
  const std::size_t to_byte = 4 - (hit.block.subject + offset - records.begin.subject) % 4;
  return begin_of(hit.block) + std::min(offset + to_byte, hit.block.length - 1);
}

Point GappedSearch::second_anchor(Point first) const {
  if (rules_.costs.has_linear_gaps()) {
    Block longest{first.query, first.subject, 0};
    for (const Block& block : path_) {
      if (block.length <= longest.length) continue;
      if (const Block run = longest_matches(strands_, block); run.length > longest.length)
        longest = run;
    }
    return begin_of(longest) + longest.length / 2;
  }
  const Box box = box_of(path_);
  if (!box.holds({first, first + 1})) return first;
  const std::size_t behind = room_between(box.begin, first);
  const std::size_t ahead = room_between(first, box.end);
  if (strands_.matches_before(first, std::min<std::size_t>(behind, 11)) +
          strands_.matches(first, std::min<std::size_t>(ahead, 11)) >=
      11)
    return first;
  const Block run =
      longest_matches(strands_, {first.query - behind, first.subject - behind, behind + ahead}, 16);
  return begin_of(run) + (run.length + 1) / 2;
}

std::size_t GappedSearch::sketch(const Batch& batch, List<UngappedHit>& hits) {
  std::ranges::sort(hits, [](const UngappedHit& one, const UngappedHit& other) {
    return std::tie(other.score, one.block.subject, other.block.length, one.block.query,
                    one.seed_offset) < std::tie(one.score, other.block.subject, one.block.length,
                                                other.block.query, other.seed_offset);
  });
  cover_.reset(hits.size());
  sketches_.shorten(0);
  anchors_.shorten(0);
  for (const UngappedHit& hit : hits) {
    if (cover_.hides({begin_of(hit.block), end_of(hit.block)}, hit.score) ||
        cover_.passes(begin_of(hit.block) + hit.block.length / 2))
      continue;
    pause_();
    const Box records = strands_.records_at(begin_of(hit.block));
    const Point anchor = first_anchor(hit, records);
    const int least = batch.least_score(strands_, hit.block.query);
    const int drop =
        rules_.costs.has_linear_gaps() ? rules_.first_drop : std::min(rules_.first_drop, hit.score);
    const int score = aligner_.extend(anchor, records, drop, hit.score < least ? least : 0);
    if (score < least) continue;
    aligner_.trace(path_);
    cover_.add(path_, score);
    sketches_.push_back({box_of(path_), {score}, {anchors_.size()}});
    anchors_.push_back(second_anchor(anchor));
  }
  drop_common_ends(sketches_);
  return sketches_.size();
}

Alignment GappedSearch::store(int least) {
  if (path_.empty()) return {};
  const Counts counts = count_columns(rules_, strands_, path_);
  if (counts.score < least) return {};
  blocks_.append(path_);
  return {box_of(path_), counts, {blocks_.size() - path_.size(), blocks_.size()}};
}

void GappedSearch::keep(int least) {
  const Alignment alignment = store(least);
  if (alignment.counts.score == 0) return;
  alignments_.push_back(alignment);
  cover_.add(path_, alignment.counts.score);
}

void GappedSearch::finish(const Batch& batch) {
  cover_.reset(sketches_.size());
  alignments_.shorten(0);
  blocks_.shorten(0);
  for (const Alignment& sketch : sketches_) {
    const Point anchor = anchors_[sketch.blocks.begin];
    if (cover_.hides(sketch.box, sketch.counts.score) || cover_.passes(anchor)) continue;
    pause_();
    aligner_.extend(anchor, strands_.records_at(sketch.box.begin), rules_.final_drop);
    aligner_.trace(path_);
    const int least = batch.least_score(strands_, sketch.box.begin.query);
    if (!rules_.costs.has_linear_gaps()) {
      keep(least);
      continue;
    }
    gather_gaps(strands_, path_);
    rest_ = path_;
    keep_best_part(rules_, strands_, path_);
    keep(least);
    // A greedy extension may cross a long gap to something better, and leave its own seed behind.
    if (path_.empty() || box_of(path_).holds({anchor, anchor})) continue;
    const Box best = box_of(path_);
    if (anchor < best.begin) cut_after(rest_, best.begin);
    if (anchor >= best.begin) cut_before(rest_, best.end);
    path_.swap(rest_);
    keep_best_part(rules_, strands_, path_);
    keep(least);
  }
  // One that shares an end with a better one keeps what reaches beyond that.
  for (const auto corner : {&Box::begin, &Box::end}) {
    part_common(alignments_, corner, [&](Alignment& loser, const Alignment& best) {
      path_.assign(blocks_of(loser).begin(), blocks_of(loser).end());
      if (corner == &Box::begin) cut_before(path_, best.box.end);
      if (corner == &Box::end) cut_after(path_, best.box.begin);
      if (corner == &Box::end && loser.box.begin.query >= best.box.begin.query) path_.clear();
      keep_best_part(rules_, strands_, path_);
      loser = store(batch.least_score(strands_, best.box.begin.query));
    });
  }
}
}  // namespace whorl::search
