#include "whorl/sequence/call/pile.hpp"

#include <numeric>

namespace whorl::call {
void Pile::load(std::size_t window, std::size_t thread) {
  window_ = window;
  loaded_ = source_.windows.loaded(window);
  targets_ = source_.windows.targets_in(window);
  packed_.shorten(0);
  source_.load(window, thread, packed_);
  sort_reads();
  constexpr std::int64_t beyond = 1024;
  first_letter_ = static_cast<std::int64_t>(loaded().begin) - beyond;
  letters_.resize(loaded().size() + 2 * beyond);
  genome().unpack(contig(), first_letter_, letters_);
}

void Pile::sort_reads() {
  const auto for_all = [&](const auto& visit) {
    std::size_t count = 0;
    for_each_read(std::span(packed_), [&](PackedRead& read) {
      if (std::cmp_greater_equal(read.mapping_quality, weighing_.min_mapping_quality) &&
          !read.has(PackedRead::duplicate))
        visit(read);
      if (++count % 2048 == 0) memory_.relax();
    });
  };
  starts_.assign(samples() + 2, 0);
  own_reads_ = 0;
  for_all([&, own = core()](const PackedRead& read) {
    ++starts_[read.sample + 2];
    own_reads_ += own.contains(read.position) ? 1 : 0;
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  entries_.shorten(0);
  entries_.extend(starts_.back());
  for_all([&](PackedRead& read) {
    entries_[starts_[read.sample + 1]++] = {&read, read.position, read.end};
  });
  for (std::size_t sample = 0; sample < samples(); ++sample) {
    const std::span own(entries_.begin() + starts_[sample], entries_.begin() + starts_[sample + 1]);
    if (!std::ranges::is_sorted(own, {}, &Entry::position))
      std::ranges::sort(own, {}, &Entry::position);
    for (std::uint32_t furthest = 0; Entry& entry : own)
      entry.furthest = furthest = std::max(furthest, entry.furthest);
  }
}

bool Pile::is_target(std::size_t position) const {
  const auto found = std::ranges::upper_bound(targets_, position, {}, &Range::end);
  return found != targets_.end() && found->contains(position);
}

void Pile::count_depths(std::size_t sample, int least_trust,
                        std::vector<std::int32_t>& depths) const {
  const Range bases = loaded();
  depths.assign(bases.size() + 1, 0);
  const auto step_at = [&](std::size_t position) -> std::int32_t& {
    return depths[std::clamp(position, bases.begin, bases.end) - bases.begin];
  };
  for_reads(sample, bases, [&](const PackedRead& read) {
    if (trust_in(read) < least_trust) return;
    read.for_operations([&](Operation operation, std::int64_t position, int /*offset*/) {
      if (operation.kind != Operation::pairs) return;
      ++step_at(position);
      --step_at(position + operation.length);
    });
  });
  std::partial_sum(depths.begin(), depths.end(), depths.begin());
}
}  // namespace whorl::call
