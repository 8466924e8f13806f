#include "whorl/sequence/align/mapper.hpp"

namespace whorl::align {
namespace {
constexpr std::size_t most_bands = 8;
constexpr std::size_t most_reads = 4096;
}  // namespace

Mapper::Mapper(const Index& index, const Options& options, std::shared_ptr<Finder> finder,
               const Pairing* pairing)
    : index_(index),
      options_(options),
      finder_(std::move(finder)),
      pairing_(pairing),
      bands_(index.reference()) {
  if (pairing != nullptr) rescuer_.emplace(index.reference(), *pairing);
}

Describer Mapper::map(const Reads& batch, std::vector<pipeline::StageFigures>& figures) {
  Describer describer(index_.reference(), batch, options_.is_paired);
  describer.alignments.all.reserve(batch.size() + batch.size() / 8);
  const std::size_t together = pairing_ != nullptr ? 2 : 1;
  for (Range some; some.end < batch.size(); some.begin = some.end) {
    // Short reads have as many seeds as longer ones.
    for (std::size_t bases = 0;
         some.end < batch.size() && (some.size() % together != 0 || some.size() == 0 ||
                                     (bases < finder_->appetite() && some.size() < most_reads));)
      bases += std::max<std::size_t>(batch.letters(some.end++).size(), 128);
    find_places(batch, some, figures);
    const std::span prospects = std::span(prospects_).first(some.size());
    for (std::size_t read = 0; read < some.size(); ++read)
      ask_for_gaps(some.begin + read, prospects[read],
                   together == 2 ? &prospects[read ^ 1] : nullptr);
    operations_.clear();
    bands_.run(batch, operations_);
    for (Prospect& prospect : prospects) drop_twins(prospect);
    for (std::size_t read = 0; read < some.size(); read += together)
      describe(prospects.subspan(read, together), describer);
  }
  return describer;
}

void Mapper::find_places(const Reads& batch, Range some,
                         std::vector<pipeline::StageFigures>& figures) {
  packed_.pack(batch, some, options_.seed);
  grown_to(sightings_, some.size());
  grown_to(prospects_, some.size());
  seed(*finder_, packed_, std::span(sightings_).first(some.size()), figures);
  const Tables tables = tables_of(index_, packed_);
  for (std::uint32_t read = 0; read < some.size(); ++read) {
    Prospect& prospect = prospects_[read];
    prospect.places.clear();
    prospect = {read, packed_.reads[read].length, &sightings_[read], std::move(prospect.places)};
    add_places(index_.reference(), tables, sightings_[read].hits, false, prospect);
    if (!rescuer_ || read % 2 == 0) continue;
    rescuer_->rescue(tables, prospects_[read - 1], prospect);
    rescuer_->rescue(tables, prospect, prospects_[read - 1]);
  }
}

// The best places get gaps, with their mates counted, and so do the best for other bases.
void Mapper::ask_for_gaps(std::size_t read, Prospect& prospect, const Prospect* mate) {
  if (std::ranges::none_of(prospect.places, &Place::wants_gaps)) return;
  const Place& best = prospect.best();
  const int unpaired =
      mate == nullptr || mate->places.empty() ? 0 : mate->best().score - unpaired_cost;
  for (const bool is_rival : {true, false}) {
    ranked_.clear();
    for (Place& place : prospect.places) {
      if (!place.wants_gaps ||
          prospect.forward(place).overlaps(prospect.forward(best)) != is_rival ||
          (is_rival && place.hope < best.score - safe_lead))
        continue;
      int partner = unpaired;
      if (mate != nullptr) {
        pairing_->for_partners(
            place, *mate, prospect.length - place.piece.size(),
            [&](const Place& other, int /*cost*/) { partner = std::max(partner, other.score); });
      }
      ranked_.emplace_back(&place == &best ? INT_MIN : -place.score - partner, &place);
    }
    const std::size_t most = is_rival ? most_bands : 2 + prospect.length / 100;
    if (ranked_.size() > most) {
      std::ranges::nth_element(
          ranked_, ranked_.begin() + static_cast<int>(most), {},
          [](const auto& one) { return std::pair(one.first, ~one.second->lot); });
      ranked_.resize(most);
    }
    for (const auto& [rank, place] : ranked_) bands_.add(read, *place);
  }
}

void Mapper::describe(std::span<const Prospect> reads, Describer& describer) {
  const auto pair = reads.size() == 2 ? choose_pair(*pairing_, reads.first<2>(), options_.min_score)
                                      : std::nullopt;
  if (pair)
    ++grown_to(describer.tally.by_insert_size, insert_size(*(*pair)[0].place, *(*pair)[1].place));
  if (reads.size() == 2 && !pair && !reads[0].places.empty() && !reads[1].places.empty()) {
    const std::int64_t size = insert_size(reads[0].best(), reads[1].best());
    describer.tally.ill_spaced += size > 0 && size <= 2000 ? 2 : 0;
  }
  for (std::size_t mate = 0; mate < reads.size(); ++mate) {
    const Choice primary = pair ? (*pair)[mate] : choose_alone(reads[mate], options_.min_score);
    choices_.clear();
    if (primary.place != nullptr) {
      choices_.push_back(primary);
      choose_other_parts(reads[mate], options_.min_score, choices_);
    }
    describer.add(reads[mate], choices_, operations_, pair.has_value());
  }
}
}  // namespace whorl::align
