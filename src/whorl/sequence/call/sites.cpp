#include "whorl/sequence/call/sites.hpp"

namespace whorl::call {
namespace {
int quality_of(const Pile& pile, const PackedRead& read, int offset, unsigned letter) {
  return std::min(pile.recalibration(read).quality(read, Covariates(read), offset, letter),
                  Pile::trust_in(read));
}

/// Or −1 if the read has a gap there.
int offset_at(const PackedRead& read, std::int64_t position) {
  int found = -1;
  read.for_operations([&](Operation operation, std::int64_t at, int offset) {
    if (operation.kind == Operation::pairs && at <= position && position < at + operation.length)
      found = offset + static_cast<int>(position - at);
  });
  return found;
}
}  // namespace

void SiteScanner::mark(const Pile& pile, std::size_t sample, Pick pick) {
  const Range bases = pile.loaded();
  if (pick == Pick::covered) {
    pile.count_depths(sample, 0, depths_);
    for (std::size_t at = 0; at < bases.size(); ++at) is_picked_[at] |= depths_[at] > 0 ? 1 : 0;
    return;
  }
  touched_.clear();
  pile.for_reads(sample, bases, [&](const PackedRead& read) {
    read.for_mismatches([&](std::size_t position, int offset, unsigned letter) {
      if (!bases.contains(position) || !pile.counts(read, offset, letter)) return;
      const int quality = quality_of(pile, read, offset, letter);
      if (quality < 2) return;
      std::int64_t& sum = evidence_[position - bases.begin];
      if (sum == 0) touched_.push_back(position - bases.begin);
      sum += quality + 4;
    });
  });
  if (touched_.empty()) return;
  if (pick == Pick::doubtful) pile.count_depths(sample, 8, depths_);
  // A heterozygote costs 3 for each read, and for one sample its prior far more than this.
  const int prior = pile.samples() == 1 ? 8 : 0;
  for (const std::size_t at : touched_) {
    const std::int64_t sum = std::exchange(evidence_[at], 0);
    if (pick == Pick::differing || sum >= 2 * std::int64_t{depths_[at]} + prior) is_picked_[at] = 1;
  }
}

void SiteScanner::gather(const Pile& pile, Site& site) {
  const auto position = static_cast<std::int64_t>(site.position);
  const unsigned reference = pile.letter(position);
  for (std::size_t sample = 0; sample < pile.samples(); ++sample) {
    pile.for_reads(sample, {site.position, site.position + 1}, [&](const PackedRead& read) {
      const int offset = offset_at(read, position);
      if (offset < 0) return;
      const std::span differences = read.differences();
      const auto found = std::ranges::lower_bound(differences, offset, {}, &Difference::offset);
      const unsigned letter = found != differences.end() && std::cmp_equal(found->offset, offset)
                                  ? found->letter
                                  : reference;
      if (!pile.counts(read, offset, letter)) return;
      site.mapping.add(read);
      keys_.push_back(Sighting{read.name, read.flags / PackedRead::first_mate & 3U,
                               static_cast<unsigned>(std::countr_zero(letter)),
                               read.has(PackedRead::reverse) ? 1U : 0U,
                               quality_of(pile, read, offset, letter)}
                          .key());
    });
    offsets_.push_back(keys_.size());
  }
}

void SiteScanner::scan(const Pile& pile, Pick pick, const std::function<void(const Site&)>& visit) {
  if (pile.empty()) return;
  const Range bases = pile.loaded();
  is_picked_.assign(bases.size(), 0);
  evidence_.resize(bases.size());
  for (std::size_t sample = 0; sample < pile.samples(); ++sample) mark(pile, sample, pick);

  std::vector<Site> sites;
  const auto flush = [&] {
    supports_.resize(sites.size() * pile.samples());
    if (!sites.empty()) weigher_(keys_, offsets_, supports_);
    for (std::size_t at = 0; at < sites.size(); ++at) {
      sites[at].samples = std::span(supports_).subspan(at * pile.samples(), pile.samples());
      visit(sites[at]);
    }
    sites.clear();
    keys_.shorten(0);
    offsets_.assign(1, 0);
  };
  flush();
  const bool has_reference = pile.genome().bases() != nullptr;
  for (const Range target : pile.targets()) {
    for (std::size_t position = target.begin; position < target.end; ++position) {
      if (is_picked_[position - bases.begin] == 0 ||
          (has_reference && pile.letter(static_cast<std::int64_t>(position)) == sequence::any_base))
        continue;
      gather(pile, sites.emplace_back(Site{position}));
      if (keys_.size() + 8 * offsets_.size() > 1 << 17) flush();
    }
  }
  flush();
}
}  // namespace whorl::call
