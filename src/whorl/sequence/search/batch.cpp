#include "whorl/sequence/search/batch.hpp"

#include <cmath>
#include <numeric>

#include "whorl/sequence/search/dust.hpp"

namespace whorl::search {
namespace {
/// Shorter words allow a longer stride, but more of them match by chance.
WordShape choose_shape(std::size_t word_size, std::size_t words) {
  constexpr double steps_per_false_match = 12;
  WordShape best;
  double least_cost = HUGE_VAL;
  const auto seed = static_cast<std::uint32_t>(word_size);
  for (std::uint32_t length = std::min(seed, 16U); length >= 4; --length) {
    const std::uint32_t stride = std::min(seed - length + 1, window_bases);
    const std::uint32_t bucket_bits =
        std::clamp(static_cast<std::uint32_t>(std::bit_width(words)), 8U, 2 * length);
    const std::uint32_t bits = std::min({2 * length, bucket_bits + 6, 25U});
    const double load =
        static_cast<double>(words) *
        (std::exp2(-2.0 * length) + (bits < 2 * length ? std::exp2(-1.0 * bits) : 0));
    const double cost = (1 + steps_per_false_match * load) / stride;
    if (cost >= least_cost) continue;
    least_cost = cost;
    // With a long stride few words are looked up, and fewer buckets are quicker to fill.
    const std::uint32_t tag_bits = bits - bucket_bits + (stride > 4 ? 3 : 0);
    best = {std::min(seed, window_bases), length, stride, bits, tag_bits};
  }
  return best;
}

std::array<FourScores, 512> score_fours(const Costs& costs) {
  std::array<FourScores, 512> fours;
  for (unsigned index = 0; index < fours.size(); ++index) {
    auto& [sum, best] = fours[index];
    for (unsigned step = 0; step < 4; ++step) {
      const bool agree = (index >> 2 * (index < 256 ? step : 3 - step) & 3) == 0;
      sum = static_cast<std::int16_t>(sum + (agree ? costs.match : -costs.mismatch));
      best = std::max(best, sum);
    }
  }
  return fours;
}
}  // namespace

Batch::Batch(const Rules& rules, const Strands& strands, Range letters, const Memory& memory)
    : parts{letters,
            {strands.query.letters() - letters.end, strands.query.letters() - letters.begin}},
      first_query(strands.query.record_at(letters.begin)),
      minus_start(round_up(letters.size(), 32) + std::size_t{2} * margin),
      query(2 * minus_start / 32),
      fours(score_fours(rules.costs)),
      blurred(2 * minus_start / blur_bases) {
  std::size_t last_size = 0;
  for (std::size_t record = first_query; strands.query.range_of(record).begin < letters.end;
       ++record) {
    const std::size_t size = strands.query.range_of(record).size();
    least_scores.push_back(
        size == std::exchange(last_size, size)
            ? least_scores.back()
            : rules.space(size, strands.subject).least_score(rules.sought_evalue));
  }
  find_seedable(rules, strands);
  mark_blurred(strands.query);
  copy_with_margin(strands.query, parts[0].begin, std::span(query).first(query.size() / 2));
  copy_with_margin(strands.query, parts[1].begin, std::span(query).last(query.size() / 2));
  numbers = {choose_shape(rules.word_size, 2 * letters.size()), rules.costs.match,
             rules.ungapped_drop, std::min(rules.trigger, std::ranges::min(least_scores))};
  index_words();
  reserved_ = memory.reserve(4 * (filled.size() + starts.size() + places.size()));
}

void Batch::find_seedable(const Rules& rules, const Strands& strands) {
  // DUST looks no further than 64 letters, so a piece is masked as the whole query would be.
  const std::size_t reach = rules.word_size + margin;
  std::vector<Range> plus;
  std::vector<std::uint8_t> letters;
  for (std::size_t index = 0; index < least_scores.size(); ++index) {
    const Range record = strands.query.range_of(first_query + index);
    const Range seen{std::max(record.begin + reach, parts[0].begin) - reach,
                     std::min(record.end, parts[0].end + reach)};
    Seedability& best = seedability.emplace_back(Seedability::too_short);
    for (std::size_t at = seen.begin; at < seen.end;) {
      const Range plain = strands.query.plain_stretch(at);
      at = std::max(at, plain.begin);
      const std::size_t end = std::min(plain.end, seen.end);
      if (at + rules.word_size <= end) {
        best = std::max(best, Seedability::masked);
        letters.resize(rules.dust ? end - at : 0);
        strands.query.unpack(at, letters);
        std::vector<Range> masks = find_dust(letters);
        masks.push_back({end - at, 0});
        for (std::size_t from = 0; const Range mask : masks) {
          if (from + rules.word_size <= mask.begin) {
            plus.push_back({at + from, at + mask.begin});
            best = Seedability::seedable;
          }
          from = mask.end;
        }
      }
      at = plain.end;
    }
  }
  if (rules.options.strand != Strand::minus) seedable = plus;
  if (rules.options.strand == Strand::plus) return;
  std::ranges::reverse(plus);
  for (const Range range : plus)
    seedable.push_back(
        {strands.query.letters() - range.end, strands.query.letters() - range.begin});
}

void Batch::mark_blurred(const sequence::Nucleotides& letters) {
  constexpr std::size_t reach = margin - blur_bases;
  for (std::size_t start = 0; const Range part : parts) {
    const Range seen{std::max(part.begin, reach) - reach, part.end + reach};
    for (const sequence::Ambiguity& run : letters.ambiguities_in(seen)) {
      const auto local = [&](std::size_t at) {
        return std::clamp(at, seen.begin, seen.end - 1) + start + margin - part.begin;
      };
      std::fill(&blurred[local(run.begin) / blur_bases - 1],
                &blurred[local(run.begin + run.length) / blur_bases + 1] + 1, 1);
    }
    start = minus_start;
  }
}

template <class Prepare, class Visit>
void Batch::for_each_word(const Prepare& prepare, const Visit& visit) const {
  const WordShape shape = numbers.shape;
  const std::size_t middle = (parts[0].end + parts[1].begin) / 2;
  for (const Range stretch : seedable) {
    const bool is_minus = stretch.begin >= middle;
    const Range part = parts[is_minus ? 1 : 0];
    const std::size_t first = std::max(stretch.begin, part.begin);
    const std::size_t end = std::min(stretch.end - shape.length + 1, part.end + shape.stride - 1);
    const auto local = [&](std::size_t at) {
      return static_cast<std::uint32_t>(at - part.begin + margin + (is_minus ? minus_start : 0));
    };
    const auto slot_at = [&](std::size_t at) {
      return shape.slot(stages::window(query.data(), local(at)));
    };
    for (std::size_t at = first; at < end; ++at) {
      // The tables of a large batch are far from the core.
      const std::uint32_t later = slot_at(at + 32);
      stages::prefetch(&starts[later >> shape.tag_bits]);
      prepare(later, slot_at(at + 16));
      visit(slot_at(at), local(at) | (at >= first + shape.stride ? Place::follows : 0));
    }
  }
}

void Batch::index_words() {
  const WordShape shape = numbers.shape;
  const std::size_t slots = std::size_t{1} << shape.slot_bits;
  const std::uint32_t flag_bits = shape.has_byte_flags() ? 8 : 1;
  filled = Buffer<std::uint32_t>(slots * flag_bits / 32);
  starts = Buffer<std::uint32_t>((slots >> shape.tag_bits) + 2);
  const auto fetch_flag = [&](std::uint32_t later, std::uint32_t) {
    stages::prefetch(&filled[later * flag_bits / 32]);
  };
  for_each_word(fetch_flag, [&](std::uint32_t slot, std::uint32_t) {
    filled[slot * flag_bits / 32] |= 1U << slot * flag_bits % 32;
    ++starts[(slot >> shape.tag_bits) + 2];
  });
  largest_bucket = std::ranges::max(starts);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  places = Buffer<std::uint32_t>(starts[starts.size() - 1] + 2);
  const auto fetch_place = [&](std::uint32_t, std::uint32_t sooner) {
    stages::prefetch(&places[starts[(sooner >> shape.tag_bits) + 1]]);
  };
  for_each_word(fetch_place, [&](std::uint32_t slot, std::uint32_t place) {
    places[starts[(slot >> shape.tag_bits) + 1]++] = place | shape.tag(slot) << Place::tag_shift;
  });
}

Tables Batch::tables(const std::uint64_t* subject) const {
  return {numbers.shape, numbers.match, numbers.drop,  numbers.trigger, query.data(),  subject,
          filled.data(), starts.data(), places.data(), fours.data(),    blurred.data()};
}

const Range* Batch::seedable_from(std::size_t position) const {
  const auto found = std::ranges::upper_bound(seedable, position, {}, &Range::end);
  return found == seedable.end() ? nullptr : &*found;
}

int Batch::least_score(const Strands& strands, std::size_t position) const {
  const std::size_t on_plus = std::min(position, strands.query.letters() - 1 - position);
  return least_scores[strands.query.record_at(on_plus) - first_query];
}

std::vector<Range> cut_into_batches(const sequence::Nucleotides& queries,
                                    std::size_t database_letters) {
  // Indexing a batch should not take much longer than the scan.
  const std::size_t most = std::clamp<std::size_t>(database_letters, 1 << 16, max_batch_letters);
  std::vector<Range> batches;
  bool is_open = false;
  for (std::size_t query = 0; query < queries.records(); ++query) {
    const Range record = queries.range_of(query);
    if (is_open && record.end - batches.back().begin <= most) {
      batches.back().end = record.end;
      continue;
    }
    const std::size_t pieces = divide_up(record.size(), most);
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      const Range share = even_share(record.size(), piece, pieces);
      batches.push_back({record.begin + share.begin, record.begin + share.end});
    }
    is_open = pieces == 1;
  }
  return batches;
}
}  // namespace whorl::search
