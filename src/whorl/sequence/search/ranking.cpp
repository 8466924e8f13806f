#include "whorl/sequence/search/ranking.hpp"

namespace whorl::search {
Ranking::Ranking(const Rules& rules, const Strands& strands, const Memory& memory)
    : rules_(rules),
      strands_(strands),
      memory_(memory),
      entries_(memory),
      blocks_(memory),
      of_query_(memory),
      cover_(rules.separation, memory),
      by_subject_(memory),
      hits_(memory) {}

void Ranking::add(std::span<const Alignment> alignments, std::span<const Block> blocks) {
  for (Alignment alignment : alignments) {
    const std::size_t position = alignment.box.begin.query;
    alignment.blocks = {alignment.blocks.begin + blocks_.size(),
                        alignment.blocks.end + blocks_.size()};
    entries_.push_back(
        {strands_.query.record_at(std::min(position, strands_.query.bases() - 1 - position)),
         alignment});
  }
  blocks_.append(blocks);
  memory_.relax();
}

Hit Ranking::hit_of(const Alignment& alignment, const SearchSpace& space) {
  const auto& [box, counts, range] = alignment;
  const Box records = strands_.records_at(box.begin);
  const bool is_minus = 2 * box.begin.query >= strands_.query.bases();
  const std::span blocks(blocks_.begin() + range.begin, range.size());
  for (Block& block : blocks) {
    block = is_minus ? Block{box.end.query - end_of(block).query,
                             box.end.subject - end_of(block).subject, block.length}
                     : Block{block.query - box.begin.query, block.subject - box.begin.subject,
                             block.length};
  }
  if (is_minus) std::ranges::reverse(blocks);
  return {strands_.subject.record_at(box.begin.subject),
          is_minus
              ? Range{records.end.query - box.end.query, records.end.query - box.begin.query}
              : Range{box.begin.query - records.begin.query, box.end.query - records.begin.query},
          {box.begin.subject - records.begin.subject, box.end.subject - records.begin.subject},
          is_minus,
          counts.score,
          space.evalue(counts.score),
          rules_.statistics.bits(counts.score),
          counts.columns,
          counts.identities,
          counts.gap_letters,
          counts.gaps,
          blocks};
}

bool Ranking::is_wanted(const Hit& hit, std::size_t query_letters) const {
  // BLAST+ compares the coverage as it prints it.
  const double coverage =
      100.0 * static_cast<double>(hit.in_query.size()) / static_cast<double>(query_letters);
  return hit.evalue <= rules_.options.evalue &&
         100.0 * hit.identities >= rules_.options.min_identity * hit.columns &&
         coverage + (coverage < 99 ? 0.5 : 0) >= rules_.options.min_coverage;
}

void Ranking::rank(const SearchSpace& space, std::size_t query_letters) {
  drop_common_ends(of_query_);
  drop_hidden(of_query_, cover_);
  by_subject_.shorten(0);
  for (const Alignment& alignment : of_query_) {
    if (const Hit hit = hit_of(alignment, space); is_wanted(hit, query_letters))
      by_subject_.push_back(hit);
  }
  // Sorting the hits' numbers keeps each subject's in order.
  std::vector<std::pair<std::size_t, std::size_t>> order;
  for (const Hit& hit : by_subject_) order.emplace_back(hit.subject, order.size());
  std::ranges::sort(order);
  std::vector<Range> subjects;
  for (std::size_t at = 0; at < order.size(); ++at) {
    if (at == 0 || order[at].first != order[at - 1].first) subjects.push_back({at, at});
    if (subjects.back().size() < rules_.options.max_hits_per_subject) ++subjects.back().end;
  }
  // The best E-value goes with the best score, and of equals the later record is first.
  std::ranges::sort(subjects, std::greater{}, [&](Range subject) {
    return std::pair(by_subject_[order[subject.begin].second].score, subject.begin);
  });
  subjects.resize(std::min(subjects.size(), rules_.options.max_subjects));
  hits_.shorten(0);
  for (const Range subject : subjects) {
    for (std::size_t at = subject.begin; at < subject.end; ++at)
      hits_.push_back(by_subject_[order[at].second]);
  }
}

void Ranking::finish(Range queries, const std::function<void(const QueryHits&)>& take) {
  if (queries.size() > 1) std::ranges::sort(entries_, {}, &Entry::query);
  const Entry* next = entries_.begin();
  for (std::size_t query = queries.begin; query < queries.end; ++query) {
    of_query_.shorten(0);
    for (; next != entries_.end() && next->query == query; ++next)
      of_query_.push_back(next->alignment);
    const std::size_t letters = strands_.query.range_of(query).size();
    const SearchSpace space = rules_.space(letters, strands_.subject);
    rank(space, letters);
    take({query, hits_, space.size()});
    memory_.relax();
  }
  entries_.shorten(0);
  blocks_.shorten(0);
}
}  // namespace whorl::search
