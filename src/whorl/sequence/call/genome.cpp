#include "whorl/sequence/call/genome.hpp"

#include <bit>

namespace whorl::call {
namespace {
/// The first that ends after `position`, or is on a later contig.
auto first_after(const std::vector<Stretch>& stretches, std::size_t contig, std::size_t position) {
  return std::ranges::partition_point(stretches, [&](const Stretch& one) {
    return std::pair(one.contig, one.bases.end) <= std::pair(contig, position);
  });
}

std::size_t less_margin(std::size_t position) {
  return position - std::min(position, Windows::margin);
}
}  // namespace

void Genome::unpack(std::size_t contig, std::int64_t position,
                    std::span<std::uint8_t> letters) const {
  std::ranges::fill(letters, sequence::any_base);
  const std::int64_t begin = std::max<std::int64_t>(position, 0);
  const std::int64_t end =
      std::min(position + std::ssize(letters), static_cast<std::int64_t>(length(contig)));
  if (!bases_ || begin >= end) return;
  const std::span inside = letters.subspan(begin - position, end - begin);
  const std::size_t first = place(contig, begin);
  bases_->unpack(first, inside);
  if (bases_->ambiguities_in({first, first + inside.size()}).empty()) return;
  for (std::uint8_t& letter : inside)
    letter = std::has_single_bit(letter) ? letter : sequence::any_base;
}

Windows::Windows(const Genome& genome, std::size_t samples,
                 std::optional<std::vector<Stretch>> targets) {
  if (!targets) {
    targets.emplace();
    for (std::size_t contig = 0; contig < genome.contigs().records(); ++contig)
      targets->push_back({contig, {0, genome.length(contig)}});
  }
  std::ranges::sort(*targets, {},
                    [](const Stretch& one) { return std::pair(one.contig, one.bases.begin); });
  for (Stretch target : *targets) {
    target.bases.end = std::min(target.bases.end, genome.length(target.contig));
    if (target.bases.begin >= target.bases.end) continue;
    if (targets_.empty() || targets_.back().contig != target.contig ||
        targets_.back().bases.end < target.bases.begin)
      targets_.push_back(target);
    targets_.back().bases.end = std::max(targets_.back().bases.end, target.bases.end);
  }

  // With its margin, a window begins at a multiple of 16,384, which is where a BAM's index can
  // lead.
  const std::size_t width = samples > 32 || genome.contigs().letters() < 2'000'000 ? 1 << 14
                            : samples > 4                                          ? 1 << 15
                                                                                   : 1 << 17;
  for (const auto& [contig, bases] : targets_) {
    for (std::size_t cell = less_margin(bases.begin) / width;
         cell <= less_margin(bases.end - 1) / width; ++cell) {
      const Range core{cell == 0 ? 0 : cell * width + margin,
                       std::min((cell + 1) * width + margin, genome.length(contig))};
      if (cores_.empty() || cores_.back().contig != contig || cores_.back().bases != core)
        cores_.push_back({contig, core});
    }
  }
}

Stretch Windows::loaded(std::size_t window) const {
  const auto& [contig, bases] = cores_[window];
  return {contig, {less_margin(bases.begin), bases.end + margin}};
}

std::vector<Range> Windows::targets_in(std::size_t window) const {
  const auto& [contig, core] = cores_[window];
  std::vector<Range> inside;
  for (auto at = first_after(targets_, contig, core.begin);
       at != targets_.end() && at->contig == contig && at->bases.begin < core.end; ++at)
    inside.push_back({std::max(at->bases.begin, core.begin), std::min(at->bases.end, core.end)});
  return inside;
}

Range Windows::reached_by(const Stretch& read) const {
  const auto first = static_cast<std::size_t>(
      first_after(cores_, read.contig, less_margin(read.bases.begin)) - cores_.begin());
  std::size_t end = first;
  while (end < size() && cores_[end].contig == read.contig &&
         loaded(end).bases.begin < read.bases.end)
    ++end;
  return {first, end};
}
}  // namespace whorl::call
