#include "whorl/sequence/call/recalibration.hpp"

#include <cmath>

#include "whorl/core/hash.hpp"

namespace whorl::call {
namespace {
using Cell = ErrorCounts::Cell;
constexpr std::uint64_t bases_enough = 8'000'000;
constexpr int least_mapping_quality = 20;

// The low bits of an event's key.
constexpr int cell_bits = 14;
constexpr int kind_bits = 3;
enum Kind : std::uint8_t { read_begins, read_ends, first_base };

std::uint64_t event(std::size_t place, int kind, std::size_t cell = 0) {
  return (place << kind_bits | kind) << cell_bits | cell;
}

bool is_a_variant(std::uint64_t reads, std::uint64_t depth) {
  return (reads >= 2 && 5 * reads >= depth) || (reads >= 10 && 30 * reads >= depth);
}

void add_to(Cell& sum, const Cell& cell) {
  sum.bases += cell.bases;
  sum.errors += cell.errors;
}

/// An error rate, moved from the `expected` one as far as the counts bear out.
double refined(double expected, const Cell& cell, double heterozygosity) {
  constexpr double errors_of_prior = 10;
  const auto bases = static_cast<double>(cell.bases);
  const auto seen = static_cast<double>(cell.errors);
  const double errors = std::max(seen - heterozygosity * bases, std::min(seen, expected * bases));
  return expected * (errors + errors_of_prior) / (expected * bases + errors_of_prior);
}

std::int8_t shift_between(double old_rate, double new_rate) {
  return static_cast<std::int8_t>(std::lround(10 * std::log10(old_rate / new_rate)));
}
}  // namespace

int level_of(std::size_t contig, std::size_t position) {
  const std::array<std::uint64_t, 2> tile{contig, position / tile_bases};
  return std::min(std::countr_zero(hash_of(std::as_bytes(std::span(tile)))), top_level);
}

void ErrorCounts::add(const PackedRead& read, const Genome& genome, const KnownSites& known) {
  const int number = level_of(read.contig, read.position);
  if (!wants(number) || read.mapping_quality < least_mapping_quality ||
      read.has(PackedRead::improper | PackedRead::part))
    return;
  Level& level = levels_[number];
  read.unpack(genome, letters_);
  const Covariates covariates(read);
  const std::uint8_t* const qualities = read.qualities();
  const auto cell = [&](int offset) {
    return cell_of(std::min<int>(qualities[offset], quality_count - 1), covariates.cycle(offset),
                   covariates.base(letters_[offset]));
  };
  read.for_operations([&](Operation operation, std::int64_t /*position*/, int first) {
    if (operation.kind != Operation::pairs) return;
    for (int offset = first; offset < first + operation.length; ++offset)
      level.by_cell[cell(offset)] += letters_[offset] != sequence::any_base ? 1 : 0;
    level.bases += operation.length;
    bases_ += operation.length;
  });
  level.events.add(event(genome.place(read.contig, read.position), read_begins));
  level.events.add(event(genome.place(read.contig, read.end), read_ends));
  read.for_mismatches([&](std::int64_t position, int offset, unsigned letter) {
    std::uint8_t reference = 0;
    genome.unpack(read.contig, position, {&reference, 1});
    const std::size_t place = genome.place(read.contig, position);
    if (letter != sequence::any_base && reference != sequence::any_base && !known.has_any_at(place))
      level.events.add(event(place, first_base + std::countr_zero(letter), cell(offset)));
  });
  drop_spare_levels();
}

void ErrorCounts::drop_spare_levels() {
  while (bases_ >= bases_enough) {
    least_level_ = std::max(least_level_, levels_.begin()->first);
    if (bases_ - levels_.begin()->second.bases < bases_enough) return;
    bases_ -= levels_.begin()->second.bases;
    levels_.erase(levels_.begin());
  }
}

void ErrorCounts::add(const ErrorCounts& other) {
  for (const auto& [number, theirs] : other.levels_) {
    Level& own = levels_[number];
    own.bases += theirs.bases;
    bases_ += theirs.bases;
    std::ranges::transform(own.by_cell, theirs.by_cell, own.by_cell.begin(), std::plus());
    for (const auto [key, times] : theirs.events.sorted()) own.events.add(key, times);
  }
  drop_spare_levels();
}

std::vector<ErrorCounts::Multiset::Entry> ErrorCounts::Multiset::sorted() const {
  std::vector all = entries_;
  std::ranges::sort(all, {}, &Entry::key);
  std::vector<Entry> joined;
  for (const auto [key, times] : all) {
    if (joined.empty() || joined.back().key != key) joined.push_back({key, 0});
    joined.back().times += times;
  }
  return joined;
}

ErrorCounts::Cells ErrorCounts::total() const {
  Cells sums;
  for (const auto& [number, level] : levels_) {
    sums.resize(level.by_cell.size());
    for (std::size_t cell = 0; cell < sums.size(); ++cell) sums[cell].bases += level.by_cell[cell];
    const std::vector events = level.events.sorted();
    std::uint64_t depth = 0;
    for (auto first = events.begin(), last = first; first != events.end(); first = last) {
      std::uint64_t reads = 0;
      for (; last != events.end() && last->key >> cell_bits == first->key >> cell_bits; ++last)
        reads += last->times;
      const auto kind = (first->key >> cell_bits) % (1 << kind_bits);
      depth += kind == read_begins ? reads : kind == read_ends ? -reads : 0;
      if (kind < first_base || is_a_variant(reads, depth)) continue;
      for (const auto [key, times] : std::span(first, last))
        sums[key % (1 << cell_bits)].errors += times;
    }
  }
  return sums;
}

void ErrorCounts::write(ByteWriter& writer) const {
  writer.write(levels_.size());
  for (const auto& [number, level] : levels_) {
    writer.write(number);
    writer.write(level.bases);
    writer.write(level.by_cell);
    writer.write(level.events.sorted());
  }
}

ErrorCounts ErrorCounts::read(ByteReader& reader) {
  ErrorCounts counts;
  for (auto left = reader.read<std::size_t>(); left > 0; --left) {
    Level& level = counts.levels_[reader.read<int>()];
    counts.bases_ += level.bases = reader.read<std::uint64_t>();
    level.by_cell = reader.read<std::vector<std::uint64_t>>();
    for (const auto [key, times] : reader.read<std::vector<Multiset::Entry>>())
      level.events.add(key, times);
  }
  counts.drop_spare_levels();
  return counts;
}

Recalibration::Recalibration(const ErrorCounts& counts, double heterozygosity) {
  const ErrorCounts::Cells cells = counts.total();
  // Qualities up to 2 are marks for bad bases, not estimates.
  for (int quality = 3; quality < quality_count && !cells.empty(); ++quality) {
    Cell all;
    std::array<Cell, cycle_bins> by_cycle{};
    std::array<Cell, 4> by_base{};
    for (int cycle = 0; cycle < cycle_bins; ++cycle) {
      for (int base = 0; base < 4; ++base) {
        for (Cell* const sum : {&all, &by_cycle[cycle], &by_base[base]})
          add_to(*sum, cells[ErrorCounts::cell_of(quality, cycle, base)]);
      }
    }
    if (all.bases == 0) continue;
    const double stated = std::pow(10, -quality / 10.0);
    const double rate = refined(stated, all, heterozygosity);
    Shifts& shifts = by_quality_[quality];
    for (int cycle = 0; cycle < cycle_bins; ++cycle)
      shifts.by_cycle[cycle] =
          shift_between(stated, refined(rate, by_cycle[cycle], heterozygosity));
    for (int base = 0; base < 4; ++base)
      shifts.by_base[base] = shift_between(rate, refined(rate, by_base[base], heterozygosity));
  }
}
}  // namespace whorl::call
