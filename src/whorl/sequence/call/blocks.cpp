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
    count_fragments(sample);
    // What a read that matches takes from the next likeliest genotype.
    const int per_read = findings_.options.ploidy == 1 ? 20 : 3;
    for (std::int32_t& quality : qualities)
      quality = std::min(per_read * std::min(quality, 99), 99);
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
  void count_fragments(std::size_t sample) {
    const Range bases = pile_.loaded();
    for (auto* counts : {&depths, &qualities, &last_counted_, &last_trusted_})
      counts->assign(bases.size(), 0);
    List<const PackedRead*> reads(pile_.memory());
    pile_.for_reads(sample, bases, [&](const PackedRead& read) { reads.push_back(&read); });
    std::ranges::sort(reads, {}, [](const PackedRead* read) {
      return std::tuple(read->name, read->has(PackedRead::second_mate), read->position, read->end);
    });
    std::int32_t fragment = 0;
    for (std::size_t at = 0; at < reads.size(); ++at) {
      const PackedRead& read = *reads[at];
      if (at == 0 || reads[at - 1]->name != read.name ||
          !reads[at - 1]->has(PackedRead::first_mate) || !read.has(PackedRead::second_mate))
        ++fragment;
      count_bases(read, fragment);
      if (at % 2048 == 0) pile_.memory().relax();
    }
  }

  /// A base speaks for the reference if it is good, matches, and has no gap or clip after it.
  void count_bases(const PackedRead& read, std::int32_t fragment) {
    constexpr int good_quality = 10;
    const Range bases = pile_.loaded();
    read.unpack(pile_.genome(), letters_);
    const bool is_trusted = Pile::trust_in(read) >= good_quality;
    read.for_operations([&](Operation operation, std::int64_t start, int first) {
      if (operation.kind != Operation::pairs) return;
      const int end = first + operation.length;
      for (int offset = first; offset < end; ++offset) {
        const std::int64_t position = start + offset - first;
        if (!bases.contains(position) || !pile_.counts(read, offset, letters_[offset])) continue;
        const std::size_t at = position - bases.begin;
        depths[at] += std::exchange(last_counted_[at], fragment) != fragment ? 1 : 0;
        if (is_trusted && read.qualities()[offset] >= good_quality &&
            letters_[offset] == pile_.letter(position) &&
            (offset + 1 < end || std::cmp_equal(end, read.length)))
          qualities[at] += std::exchange(last_trusted_[at], fragment) != fragment ? 1 : 0;
      }
    });
  }

  std::vector<std::int32_t> last_counted_;
  std::vector<std::int32_t> last_trusted_;
  std::vector<std::uint8_t> letters_;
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
