#include "whorl/sequence/align/describer.hpp"

#include <fmt/format.h>

namespace whorl::align {
namespace {
constexpr std::array counts{&Tally::reads,      &Tally::mapped,        &Tally::proper,
                            &Tally::ill_spaced, &Tally::supplementary, &Tally::rescued,
                            &Tally::refined};

/// How many letters are the same, and not N, up to `most`.
std::size_t matches(const std::uint8_t* bases, const std::uint8_t* letters, std::size_t most) {
  std::size_t count = 0;
  for (std::uint64_t one = 0, other = 0; count + 8 <= most; count += 8) {
    std::memcpy(&one, bases + count, 8);
    std::memcpy(&other, letters + count, 8);
    if (const std::uint64_t bits = (one ^ other) | (one & one >> 1 & sequence::in_each_byte);
        bits != 0)
      return count + sequence::zeros_below(bits) / 8;
  }
  while (count < most && bases[count] == letters[count] && bases[count] != sequence::any_base)
    ++count;
  return count;
}
}  // namespace

void Describer::add(const Prospect& read, std::span<const Choice> choices,
                    std::span<const Operation> operations, bool is_proper) {
  const std::size_t first = alignments.all.size();
  for (const Choice& choice : choices) {
    const Place& place = *choice.place;
    const std::size_t origin = reference_.range_of(place.contig).begin;
    Alignment alignment{.contig = place.contig,
                        .in_contig = {place.start - origin, place.stop - origin},
                        .in_read = {static_cast<std::size_t>(place.piece.begin),
                                    static_cast<std::size_t>(place.piece.end)},
                        .is_reverse = place.is_reverse,
                        .mapping_quality = choice.mapping_quality,
                        .next_score = choice.next_score,
                        .operations = {alignments.operations.size()}};
    if (place.operations == 0)
      alignments.operations.push_back(
          {Operation::pairs, static_cast<unsigned>(place.piece.size())});
    for (const Operation operation : operations.subspan(place.first_operation, place.operations))
      alignments.operations.push_back(operation);
    alignment.operations.end = alignments.operations.size();
    compare(place, &choice == choices.data(), alignment);
    alignments.all.push_back(alignment);
  }
  alignments.reads.push_back({{first, alignments.all.size()}, is_proper});
  ++tally.reads;
  tally.refined += std::ranges::any_of(read.places, &Place::operations) ? 1 : 0;
  if (choices.empty()) return;
  ++tally.mapped;
  tally.proper += is_proper ? 1 : 0;
  tally.supplementary += choices.size() - 1;
  tally.rescued += choices.front().place->was_rescued ? 1 : 0;
  ++grown_to(tally.by_quality, choices.front().mapping_quality);
}

void Describer::compare(const Place& place, bool is_primary, Alignment& alignment) {
  const std::size_t read = alignments.reads.size();
  const std::span bases = batch_.letters(read, place.is_reverse, read_room_);
  reference_room_.resize(alignment.in_contig.size());
  reference_.unpack(place.start, reference_room_);
  std::vector<Tally::Cycle>& cycles = tally.by_cycle.at(is_paired_ ? read % 2 : 0);
  grown_to(cycles, bases.size());
  const auto count = [&](std::size_t base, std::uint64_t Tally::Cycle::* kind) {
    cycles[place.is_reverse ? bases.size() - 1 - base : base].*kind += is_primary ? 1 : 0;
  };
  if (is_primary) {
    const Piece piece = place.piece.on_strand(place.is_reverse, static_cast<int>(bases.size()));
    ++cycles[piece.begin].bases;
    --cycles[piece.end].bases;
  }

  std::string& text = alignments.differences;
  alignment.differences.begin = text.size();
  std::size_t same = 0;
  const auto end_run = [&] {
    const fmt::format_int digits(same);
    text.append(digits.data(), digits.size());
    alignment.score += static_cast<int>(std::exchange(same, 0));
  };
  std::size_t base = alignment.in_read.begin;
  const std::uint8_t* letter = reference_room_.data();
  for (const Operation operation :
       std::span(alignments.operations).subspan(alignment.operations.begin)) {
    if (operation.kind != Operation::pairs) {
      alignment.edits += operation.length;
      alignment.score -= cost::gap_open + operation.length;
      count(base, &Tally::Cycle::gaps);
      if (operation.kind == Operation::insertion) {
        base += operation.length;
        continue;
      }
      end_run();
      text += '^';
      for (unsigned left = operation.length; left > 0; --left)
        text += sequence::letter_names[*letter++];
      continue;
    }
    for (const std::size_t end = base + operation.length;; ++base) {
      const std::size_t run = matches(bases.data() + base, letter, end - base);
      same += run;
      letter += run;
      base += run;
      if (base == end) break;
      end_run();
      ++alignment.edits;
      const bool is_unknown = bases[base] == sequence::any_base || !std::has_single_bit(*letter);
      alignment.score -= is_unknown ? cost::unknown : cost::mismatch;
      count(base, &Tally::Cycle::mismatches);
      text += sequence::letter_names[*letter++];
    }
  }
  end_run();
  alignment.differences.end = text.size();
}

std::uint64_t Tally::confident() const {
  std::uint64_t count = 0;
  for (std::size_t quality = confident_quality; quality < by_quality.size(); ++quality)
    count += by_quality[quality];
  return count;
}

void finish(Tally& tally) {
  for (std::vector<Tally::Cycle>& cycles : tally.by_cycle) {
    for (std::uint64_t bases = 0; Tally::Cycle& cycle : cycles) bases = cycle.bases += bases;
    if (!cycles.empty()) cycles.pop_back();
  }
}

void write(const Tally& tally, ByteWriter& writer) {
  for (const auto count : counts) writer.write(tally.*count);
  writer.write(tally.by_quality);
  writer.write(tally.by_insert_size);
  for (const auto& cycles : tally.by_cycle) writer.write(cycles);
}

void add(ByteReader& reader, Tally& tally) {
  for (const auto count : counts) tally.*count += reader.read<std::uint64_t>();
  for (auto* sums : {&tally.by_quality, &tally.by_insert_size}) {
    for (std::size_t at = 0; const std::uint64_t more : reader.read<std::vector<std::uint64_t>>())
      grown_to(*sums, at++) += more;
  }
  for (auto& cycles : tally.by_cycle) {
    for (std::size_t at = 0; const Tally::Cycle& more : reader.read<std::vector<Tally::Cycle>>()) {
      Tally::Cycle& sum = grown_to(cycles, at++);
      sum = {sum.bases + more.bases, sum.mismatches + more.mismatches, sum.gaps + more.gaps};
    }
  }
}
}  // namespace whorl::align
