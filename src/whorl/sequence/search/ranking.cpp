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
      shortlist_(rules.options, memory) {}

void Ranking::add(std::span<const Alignment> alignments, std::span<const Block> blocks) {
  for (Alignment alignment : alignments) {
    const std::size_t position = alignment.box.begin.query;
    alignment.blocks = {alignment.blocks.begin + blocks_.size(),
                        alignment.blocks.end + blocks_.size()};
    entries_.push_back(
        {strands_.query.record_at(std::min(position, strands_.query.letters() - 1 - position)),
         alignment});
  }
  blocks_.append(blocks);
  memory_.relax();
}

Hit Ranking::hit_of(const Alignment& alignment, const SearchSpace& space) {
  const auto& [box, counts, range] = alignment;
  const Box records = strands_.records_at(box.begin);
  const bool is_minus = 2 * box.begin.query >= strands_.query.letters();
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
          blocks,
          counts.identities};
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
    drop_common_ends(of_query_);
    drop_hidden(of_query_, cover_);
    for (const Alignment& alignment : of_query_) shortlist_.add(hit_of(alignment, space), letters);
    take({query, shortlist_.finish(), space.size()});
    memory_.relax();
  }
  entries_.shorten(0);
  blocks_.shorten(0);
}
}  // namespace whorl::search
