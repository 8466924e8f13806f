#include "whorl/sequence/search/shortlist.hpp"

namespace whorl::search {
void Shortlist::add(const Hit& hit, std::size_t query_letters) {
  // BLAST+ compares the coverage as it prints it.
  const double coverage =
      100.0 * static_cast<double>(hit.in_query.size()) / static_cast<double>(query_letters);
  if (hit.evalue <= options_.evalue &&
      100.0 * hit.identities >= options_.min_identity * hit.columns &&
      coverage + (coverage < 99 ? 0.5 : 0) >= options_.min_coverage)
    added_.push_back(hit);
}

std::span<const Hit> Shortlist::finish() {
  // Sorting the hits' numbers keeps each subject's in order.
  std::vector<std::pair<std::size_t, std::size_t>> order;
  for (const Hit& hit : added_) order.emplace_back(hit.subject, order.size());
  std::ranges::sort(order);
  std::vector<Range> subjects;
  for (std::size_t at = 0; at < order.size(); ++at) {
    if (at == 0 || order[at].first != order[at - 1].first) subjects.push_back({at, at});
    if (subjects.back().size() < options_.max_hits_per_subject) ++subjects.back().end;
  }
  // E-values that print as 0 are equal, and of equals the later record is first.
  std::ranges::sort(subjects, std::greater{}, [&](Range subject) {
    const Hit& best = added_[order[subject.begin].second];
    return std::tuple(-std::max(best.evalue, 1e-180), best.score, subject.begin);
  });
  subjects.resize(std::min(subjects.size(), options_.max_subjects));
  hits_.shorten(0);
  for (const Range subject : subjects) {
    for (std::size_t at = subject.begin; at < subject.end; ++at)
      hits_.push_back(added_[order[at].second]);
  }
  added_.shorten(0);
  return hits_;
}
}  // namespace whorl::search
