#include "whorl/sequence/align/seeding.hpp"

namespace whorl::align {
namespace {
constexpr int tile_bases = 25;
constexpr int rows_of_a_tile = 4;
constexpr int widest_stride = 12;
constexpr int few_rows = 16;
constexpr int most_rows = 200;

/// Calls visit(piece) for the runs without an N that are long enough for a seed.
template <class Visit>
void for_known_runs(const PackedReads& packed, const PackedRead& read, const Visit& visit) {
  const std::uint64_t* const unknown = &packed.words[read.first_word + 2 * read.strand_words()];
  for (Piece run; run.begin + seed_bases <= read.length; run.begin = run.end + 1) {
    run.end = read.has_unknown ? run.begin : read.length;
    while (std::cmp_less(run.end, read.length) && sequence::base_at(unknown, run.end) == 0)
      ++run.end;
    if (run.size() >= seed_bases) visit(run);
  }
}

Anchor anchor_at(std::size_t read, Piece room, int ceiling, int few, int most) {
  const auto narrow = [](int number) { return static_cast<std::uint16_t>(number); };
  return {static_cast<std::uint32_t>(read),
          narrow(room.begin),
          narrow(room.end),
          narrow(ceiling),
          narrow(few),
          narrow(most)};
}

void add_tiles(std::size_t read, Piece run, int rows, std::vector<Anchor>& anchors) {
  const int tiles = std::max(run.size() / tile_bases, std::min(run.size() / shortest_seed, 5));
  for (int tile = 0; tile < tiles; ++tile) {
    const Piece room{run.begin + tile * run.size() / tiles,
                     run.begin + (tile + 1) * run.size() / tiles};
    anchors.push_back(anchor_at(read, room, room.end, rows, 0));
  }
}

void add_long_seeds(std::size_t read, Piece run, std::vector<Anchor>& anchors) {
  // In a short read the long seeds overlap, and would rule out too little.
  if (run.size() < 3 * seed_bases) add_tiles(read, run, most_rows, anchors);
  const int spare = run.size() - seed_bases;
  const int steps = std::max((spare + widest_stride - 1) / widest_stride, std::min(spare / 2, 8));
  const auto end_of = [&](int step) {
    return step >= steps ? run.end : run.begin + seed_bases + step * spare / steps;
  };
  // A seed that can't get rarer in so many bases is not worth the time of more.
  constexpr int longest = 256;
  for (int step = 0; step <= steps; ++step) {
    const Piece room{std::max(run.begin, end_of(step) - longest), end_of(step)};
    const int ceiling = step % 16 == 15 ? room.end : end_of(step + 1);
    anchors.push_back(anchor_at(read, room, ceiling, few_rows, most_rows));
  }
}

void record(const Found& found, const PackedReads& packed, std::span<Sightings> sightings) {
  for (const Hit& hit : std::get<0>(found)) {
    std::vector<Hit>& hits = sightings[hit.read].hits;
    if (hits.empty() || hits.back().diagonal != hit.diagonal || hits.back().begin != hit.begin ||
        hits.back().end != hit.end || hits.back().is_reverse != hit.is_reverse)
      hits.push_back(hit);
  }
  std::pair<std::uint32_t, int> crowded_to;  // A read, and how far.
  for (const Seed& seed : std::get<1>(found)) {
    const Piece piece =
        Piece{seed.begin, seed.end}.on_strand(seed.is_reverse, packed.reads[seed.read].length);
    std::vector<Piece>& exhausted = sightings[seed.read].exhausted;
    if (seed.tried > 0 && seed.tried < seed.rows) {
      const int begin = std::max(crowded_to, {seed.read, piece.begin}).second;
      sightings[seed.read].crowded_bases += std::max(piece.end - begin, 0);
      crowded_to = std::max(crowded_to, {seed.read, piece.end});
    }
    if (piece.size() > seed_bases || (piece.size() >= shortest_seed && seed.rows > rows_of_a_tile))
      sightings[seed.read].is_in_repeat = true;
    if (seed.tried == seed.rows) {
      exhausted.push_back(piece);
    } else if (seed.is_blocked) {
      exhausted.push_back({piece.begin - 1, seed.blocked_end});
    }
  }
}
}  // namespace

int Sightings::unseen_loss(Piece within) const {
  int loss = 0;
  for (const Piece piece : exhausted) {
    if (piece.begin < within.begin || piece.end > within.end) continue;
    loss += cost::difference;
    within.begin = piece.end;
  }
  return loss;
}

void seed(Finder& finder, const PackedReads& packed, std::span<Sightings> sightings,
          std::vector<pipeline::StageFigures>& figures) {
  std::vector<Anchor> anchors;
  for (std::size_t read = 0; read < sightings.size(); ++read) {
    sightings[read].hits.clear();
    sightings[read].exhausted.clear();
    sightings[read].crowded_bases = 0;
    sightings[read].is_in_repeat = false;
    for_known_runs(packed, packed.reads[read],
                   [&](Piece run) { add_tiles(read, run, rows_of_a_tile, anchors); });
  }
  record(finder.find(packed, anchors, figures), packed, sightings);

  anchors.clear();
  for (std::size_t read = 0; read < sightings.size(); ++read) {
    Sightings& seen = sightings[read];
    const int length = packed.reads[read].length;
    const int unseen = length - seen.unseen_loss({0, length});
    seen.is_settled = std::ranges::any_of(
        seen.hits, [&](const Hit& hit) { return hit.score >= unseen + safe_lead; });
    if (seen.is_settled) continue;
    for_known_runs(packed, packed.reads[read],
                   [&](Piece run) { add_long_seeds(read, run, anchors); });
  }
  record(finder.find(packed, anchors, figures), packed, sightings);
  for (Sightings& seen : sightings) {
    if (!seen.is_settled) std::ranges::sort(seen.exhausted, {}, &Piece::end);
  }
}
}  // namespace whorl::align
