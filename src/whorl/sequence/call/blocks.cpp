#include "whorl/sequence/call/findings.hpp"

namespace whorl::call {
namespace {
/// For each base of a window, a sample's depth, and how sure it is to match the reference.
class Coverage {
 public:
  Coverage(const Pile& pile, Findings& findings) : pile_(pile), findings_(findings) {
    std::ranges::sort(findings.doubts, {}, &Findings::Doubt::sample);
  }

  void measure(std::size_t sample) {
    constexpr int trust_to_count = 10;
    count_fragments(sample, 0, depths);
    count_fragments(sample, trust_to_count, qualities);
    // What a read that matches takes from the next likeliest genotype.
    const int per_read = findings_.options.ploidy == 1 ? 20 : 3;
    for (std::size_t at = 0; at < qualities.size(); ++at) {
      const bool is_base =
          pile_.letter(static_cast<std::int64_t>(pile_.loaded().begin + at)) != sequence::any_base;
      qualities[at] = is_base ? std::min(per_read * std::min(qualities[at], 99), 99) : 0;
    }
    const auto& doubts = findings_.doubts;
    for (auto doubt = std::ranges::lower_bound(doubts, sample, {}, &Findings::Doubt::sample);
         doubt != doubts.end() && doubt->sample == sample; ++doubt) {
      if (!pile_.loaded().contains(doubt->position)) continue;
      std::int32_t& quality = qualities[doubt->position - pile_.loaded().begin];
      quality = std::min(quality, doubt->quality);
    }
  }

  /// A block ends where this changes.
  [[nodiscard]] int band(std::size_t at) const {
    const int quality = qualities[at];
    return depths[at] == 0 ? -1
           : quality < 1   ? 0
           : quality < 10  ? 1
           : quality < 20  ? 2
           : quality < 30  ? 3
                           : 4;
  }

  std::vector<std::int32_t> depths;
  std::vector<std::int32_t> qualities;

 private:
  /// Mates count once where they overlap.
  void count_fragments(std::size_t sample, int least_trust,
                       std::vector<std::int32_t>& counts) const {
    const Range bases = pile_.loaded();
    pile_.count_depths(sample, least_trust, counts);
    List<const PackedRead*> mates(pile_.memory());
    pile_.for_reads(sample, bases, [&](const PackedRead& read) {
      if (Pile::trust_in(read) >= least_trust) mates.push_back(&read);
    });
    std::ranges::sort(mates, {}, [](const PackedRead* read) {
      return std::tuple(read->name, read->has(PackedRead::second_mate), read->position, read->end);
    });
    for (std::size_t at = 1; at < mates.size(); ++at) {
      const PackedRead& one = *mates[at - 1];
      const PackedRead& other = *mates[at];
      if (one.name != other.name || !one.has(PackedRead::first_mate) ||
          !other.has(PackedRead::second_mate))
        continue;
      for_aligned(one, bases, [&](Range own) {
        for_aligned(other, own, [&](Range both) {
          for (std::size_t position = both.begin; position < both.end; ++position)
            --counts[position - bases.begin];
        });
      });
    }
  }

  template <class Visit>
  static void for_aligned(const PackedRead& read, Range within, const Visit& visit) {
    read.for_operations([&](Operation operation, std::size_t position, int /*offset*/) {
      const Range both{std::max(position, within.begin),
                       std::min(position + operation.length, within.end)};
      if (operation.kind == Operation::pairs && both.begin < both.end) visit(both);
    });
  }

  const Pile& pile_;
  const Findings& findings_;
};
}  // namespace

void add_blocks(const Pile& pile, Findings& findings) {
  const Range bases = pile.loaded();
  enum Kind : std::uint8_t { goes_on, begins, has_variant };
  std::vector<Kind> kinds(bases.size(), goes_on);
  Coverage coverage(pile, findings);
  for (std::size_t sample = 0; sample < pile.samples(); ++sample) {
    coverage.measure(sample);
    for (std::size_t at = 1; at < kinds.size(); ++at) {
      if (coverage.band(at) != coverage.band(at - 1)) kinds[at] = begins;
    }
  }
  for (const Variant& variant : findings.variants) {
    for (std::size_t position = variant.bases.begin; position < variant.bases.end; ++position) {
      if (bases.contains(position)) kinds[position - bases.begin] = has_variant;
    }
  }

  std::vector<Variant> blocks;
  for (const Range target : pile.targets()) {
    for (std::size_t position = target.begin; position < target.end; ++position) {
      const Kind kind = kinds[position - bases.begin];
      if (kind == has_variant) continue;
      if (kind == begins || blocks.empty() || blocks.back().bases.end != position) {
        const char letter =
            sequence::letter_names[pile.letter(static_cast<std::int64_t>(position))];
        blocks.push_back({.bases = {position, position}, .alleles = {std::string(1, letter)}});
      }
      ++blocks.back().bases.end;
    }
  }
  for (std::size_t sample = 0; sample < pile.samples(); ++sample) {
    if (pile.samples() > 1) coverage.measure(sample);
    for (Variant& block : blocks) {
      const auto least = [&](std::span<const std::int32_t> values) {
        return std::ranges::min(
            values.subspan(block.bases.begin - bases.begin, block.bases.size()));
      };
      const int quality = least(coverage.qualities);
      const int allele = quality > 0 ? 0 : -1;
      block.samples.push_back({{allele, allele}, least(coverage.depths), quality});
    }
  }
  std::ranges::move(blocks, std::back_inserter(findings.variants));
}
}  // namespace whorl::call
