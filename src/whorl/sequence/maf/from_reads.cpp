#include "whorl/runtime/tasks.hpp"
#include "whorl/sequence/call/findings.hpp"
#include "whorl/sequence/maf/estimator.hpp"

namespace whorl::maf {
namespace {
void add_pair(const call::Site& site, Estimator::Pair pair, Estimator& estimator) {
  const bool is_haploid = estimator.options().ploidy == 1;
  estimator.add_pair([&](Batch::People& people) {
    for (const call::Support& support : site.samples) {
      const double none = support.cost(pair.first, pair.first);
      const double one = is_haploid ? none : support.cost(pair.first, pair.second);
      const double two = support.cost(pair.second, pair.second);
      pair.cost += std::min({none, one, two});
      is_haploid ? people.add_haploid(none, two) : people.add(none, one, two);
    }
    return pair;
  });
}

void add_site(const call::Pile& pile, const call::Site& site, bool all_sites,
              Estimator& estimator) {
  // Of the reads that tell something.
  std::array<std::int64_t, 4> weights{};
  for (const call::Support& support : site.samples) {
    for (int base = 0; base < 4; ++base) weights[base] += support.gain_if_all[base];
  }
  const unsigned letter = pile.letter(static_cast<std::int64_t>(site.position));
  const int reference = letter == sequence::any_base ? -1 : std::countr_zero(letter);
  std::array bases{0, 1, 2, 3};
  std::ranges::sort(bases, {},
                    [&](int base) { return std::tuple(-weights[base], base != reference, base); });
  const auto seen = std::ranges::count_if(weights, [](std::int64_t weight) { return weight > 0; });
  const bool gets_a_row = all_sites || seen > 1 || (reference >= 0 && bases[0] != reference);
  if (seen == 0 || (!gets_a_row && !estimator.options().wants_spectrum)) return;

  estimator.begin_site(pile.genome().contigs().id(pile.contig()),
                       static_cast<std::int64_t>(site.position + 1), gets_a_row);
  // The spectrum counts from this base, to any other: to choose that by the reads would make rare
  // alleles of their errors. The bases that no read has are alike, and a transition stands for
  // them.
  const int anchor = reference >= 0 ? reference : bases[0];
  int unseen = 0;
  int stand_in = -1;
  for (const int base : bases) {
    if (base != anchor && weights[base] > 0) add_pair(site, {anchor, base}, estimator);
    if (base == anchor || weights[base] > 0) continue;
    if (++unseen == 1 || base == (anchor ^ 2)) stand_in = base;
  }
  if (unseen == 3 || (unseen > 0 && estimator.options().wants_spectrum))
    add_pair(site, {.first = anchor, .second = stand_in, .weight = unseen}, estimator);
  for (int later = 1; later < seen; ++later) {
    for (int earlier = 0; earlier < later; ++earlier) {
      if (bases[earlier] != anchor && bases[later] != anchor)
        add_pair(site, {.first = bases[earlier], .second = bases[later], .weight = 0}, estimator);
    }
  }
}
}  // namespace

Summary from_reads(Context& context, const call::Source& source, const call::Weighing& weighing,
                   Options options, bool all_sites, std::function<void(const Rows&)> take_rows) {
  using Pick = call::SiteScanner::Pick;
  const bool has_reference = source.genome.bases() != nullptr;
  options.is_folded = options.is_folded || !has_reference;
  Gatherer gatherer(context, options, source.samples.size(), std::move(take_rows));
  // The solver has the GPU to itself.
  const call::Weigher weigher = call::make_weigher(nullptr);
  const call::Options calling{.ploidy = options.ploidy, .weighing = weighing};
  const call::KnownSites none;
  std::vector<std::optional<std::pair<call::Pile, call::SiteScanner>>> rooms(
      context.threads().count());
  const auto work = [&](std::size_t window, std::size_t thread) {
    auto& room = rooms[thread];
    if (!room)
      room.emplace(call::Pile(source, weighing, context.memory()),
                   call::SiteScanner(weigher, context.memory()));
    const call::Pile& pile = room->first;
    room->first.load(window, thread);
    call::Findings indels(pile, calling, none);
    if (has_reference) call::call_indels(pile, indels);
    Estimator& estimator = gatherer.estimator(thread);
    room->second.scan(
        pile,
        all_sites || options.wants_spectrum || !has_reference ? Pick::covered : Pick::differing,
        [&](const call::Site& site) { add_site(pile, site, all_sites, estimator); });
    return estimator.finish();
  };
  run_tasks(context, {.count = source.windows.size(),
                      .work = work,
                      .take = [&](std::size_t /*window*/,
                                  std::span<const std::byte> result) { gatherer.take(result); },
                      .phase = "estimating",
                      .is_pinned = source.is_divided,
                      .meet = [&] { gatherer.meet(); }});
  return gatherer.finish();
}
}  // namespace whorl::maf
