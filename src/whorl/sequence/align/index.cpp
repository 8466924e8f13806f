#include "whorl/sequence/align/index.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "whorl/core/random.hpp"
#include "whorl/core/words.hpp"
#include "whorl/sequence/align/suffix_sort.hpp"

namespace whorl::align {
namespace {
using sequence::Nucleotides;
constexpr std::size_t most_jump_bases = 13;

/// How many items each array has.
struct Sizes {
  Sizes(std::size_t bases, const Index::Shape& shape)
      : rows(2 * bases + 1),
        blocks(rows / 64 + 1),
        milestones(rows / Milestone::rows + 1),
        samples(shape.is_wide != 0 ? 2 * divide_up(2 * bases, 8) : divide_up(2 * bases, 4)),
        jumps(std::size_t{1} << 2 * std::min(shape.jump_bases, most_jump_bases)) {}

  std::size_t rows;
  std::size_t blocks;
  std::size_t milestones;
  std::size_t samples;
  std::size_t jumps;
};

void check(const Nucleotides& reference) {
  if (reference.records() == 0) throw InputError("it has no sequence");
  if (reference.letters() > max_reference_bases)
    throw InputError(fmt::format("it has {} bases, and the limit is {}",
                                 grouped(reference.letters()), grouped(max_reference_bases)));
  std::unordered_set<std::string_view> names;
  for (std::size_t contig = 0; contig < reference.records(); ++contig) {
    const std::string_view name = reference.id(contig);
    const auto refuse = [&](std::string_view cause) {
      throw InputError(fmt::format("the contig {} {}", shown(name), cause));
    };
    if (!names.insert(name).second) refuse("is there twice; a name ends at the first white space");
    if (name.empty() || name.front() == '*' || name.front() == '=' ||
        std::ranges::any_of(name, [](unsigned char byte) { return byte < ' '; }))
      refuse("has a name that SAM doesn't allow");
    if (reference.range_of(contig).size() > max_contig_bases)
      refuse(fmt::format("has more than the {} bases that SAM allows", grouped(max_contig_bases)));
  }
}

/// The reference and then its reverse complement. A run of N becomes random, so it matches nothing.
Buffer<std::uint64_t> both_strands(const Nucleotides& reference, const Memory& memory) {
  const std::size_t bases = reference.letters();
  Buffer<std::uint64_t> text(2 * bases / 32 + 5, memory);
  std::ranges::copy(reference.parts().words, text.data());
  RandomStream random(0);
  for (const sequence::Ambiguity& run : reference.parts().ambiguities) {
    for (std::size_t at = run.begin; at < run.begin + run.length; ++at)
      text[at / 32] |= (random.bits() & 3) << at % 32 * 2;
  }
  for (std::size_t at = bases; at < 2 * bases; at += 32 - at % 32) {
    const std::size_t left = 2 * bases - at;
    const std::uint64_t word =
        ~sequence::reversed_bases(sequence::window_before(text.data(), left));
    text[at / 32] |= (left < 32 ? word & ((std::uint64_t{1} << 2 * left) - 1) : word)
                     << at % 32 * 2;
  }
  return text;
}

/// Owns an index's arrays, and fills them a row at a time.
class Builder {
 public:
  Builder(const Nucleotides& reference, const Index::Shape& shape, const Memory& memory)
      : shape_(shape),
        sizes_(reference.letters(), shape),
        reference_(reference),
        text_(both_strands(reference, memory)),
        blocks_(sizes_.blocks, memory),
        milestones_(sizes_.milestones, memory),
        samples_(sizes_.samples, memory) {}

  void transform(Context& context) {
    const std::size_t bases = reference_.letters();
    // The reference, the text and the ranks take 1.25 bytes a base, and the rows come to 3.
    const auto room_bytes = [&](std::size_t done) {
      const std::size_t wanted = 3 * bases - done * 5 / 4;
      return std::max(
          {std::min(wanted, context.memory().free_bytes()), bases / 4, std::size_t{1} << 20});
    };
    add(sequence::base_at(text_.data(), 2 * bases - 1), 1);
    sort_suffixes(context, {text_.data(), 2 * bases, room_bytes, [&](std::span<const Suffix> some) {
                              context.memory().for_runs(some.size(), [&](Range run) {
                                for (const Suffix& suffix : some.subspan(run.begin, run.size()))
                                  add(suffix.base_before, suffix.position);
                              });
                            }});
    text_.resize(bases / 32 + 2, context.memory());
    text_[bases / 32] &= (std::uint64_t{1} << bases % 32 * 2) - 1;
    text_[bases / 32 + 1] = 0;
    jumps_ = Buffer<std::uint64_t>(sizes_.jumps, context.memory());
    fill_jumps(Index(parts(), nullptr).bwt(), {0, sizes_.rows}, 0, shape_.jump_bases);
  }

  [[nodiscard]] Index::Parts parts() const {
    Nucleotides::Parts reference = reference_.parts();
    reference.words = text_;
    return {shape_, reference, blocks_, milestones_, samples_, jumps_};
  }

 private:
  void add(std::uint64_t base, std::uint64_t position) {
    RowBlock& block = blocks_[row_ / 64];
    block.high |= base >> 1 << row_ % 64;
    block.low |= (base & 1) << row_ % 64;
    if (position == 0) shape_.whole_row = row_;
    if (position % (shape_.is_wide != 0 ? 8 : 4) == 0) {
      block.sampled |= std::uint64_t{1} << row_ % 64;
      samples_[samples_done_++] =
          static_cast<std::uint32_t>(shape_.is_wide != 0 ? position : position / 4);
      if (shape_.is_wide != 0)
        samples_[samples_done_++] = static_cast<std::uint32_t>(position >> 32);
    }
    if (++row_ % 64 == 0) begin_block(block);
  }

  void begin_block(const RowBlock& last) {
    const std::uint64_t masks[] = {last.sampled, last.high | last.low, last.high,
                                   last.high & last.low};
    Milestone& milestone = milestones_[row_ / Milestone::rows];
    for (std::size_t kind = 0; kind < 4; ++kind) {
      totals_.before[kind] += sequence::ones_in(masks[kind]);
      if (row_ % Milestone::rows == 0) milestone.before[kind] = totals_.before[kind];
      blocks_[row_ / 64].before[kind] =
          static_cast<std::uint16_t>(totals_.before[kind] - milestone.before[kind]);
    }
  }

  void fill_jumps(const Bwt& bwt, const Interval& rows, std::uint64_t bases, std::size_t missing) {
    if (missing == 0) {
      jumps_[bases] = rows.first << Bwt::jump_size_bits |
                      std::min<std::uint64_t>(rows.size, (1 << Bwt::jump_size_bits) - 1);
      return;
    }
    for (unsigned base = 0; base < 4; ++base)
      fill_jumps(bwt, bwt.prepend(rows, base), bases << 2 | base, missing - 1);
  }

  Index::Shape shape_;
  Sizes sizes_;
  Nucleotides reference_;
  Buffer<std::uint64_t> text_;
  Buffer<RowBlock> blocks_;
  Buffer<Milestone> milestones_;
  Buffer<std::uint32_t> samples_;
  Buffer<std::uint64_t> jumps_;
  std::size_t row_ = 0;
  std::size_t samples_done_ = 0;
  Milestone totals_;
};
}  // namespace

Index::Index(const Parts& parts, const std::shared_ptr<const void>& owner)
    : parts_(parts),
      reference_(parts.reference, owner),
      bwt_{.whole_row = parts.shape.whole_row,
           .jump_bases = static_cast<int>(parts.shape.jump_bases),
           .is_wide = parts.shape.is_wide != 0,
           .blocks = parts.blocks.data(),
           .milestones = parts.milestones.data(),
           .samples = parts.samples.data(),
           .jumps = parts.jumps.data()} {
  const Sizes sizes(reference_.letters(), parts.shape);
  if (parts.shape.jump_bases > most_jump_bases || parts.blocks.size() != sizes.blocks ||
      parts.milestones.size() != sizes.milestones || parts.samples.size() != sizes.samples ||
      parts.jumps.size() != sizes.jumps)
    throw InputError("the parts of the index don't fit together");
  std::uint64_t at_least[5];
  bwt_.count(sizes.rows, at_least);
  for (std::size_t base = 0; base < 4; ++base) bwt_.first_rows[base] = sizes.rows - at_least[base];
}

std::size_t Index::bytes() const {
  return parts_.reference.words.size_bytes() + parts_.blocks.size_bytes() +
         parts_.milestones.size_bytes() + parts_.samples.size_bytes() + parts_.jumps.size_bytes();
}

Index build_index(Context& context, const Nucleotides& reference, bool is_wide) {
  check(reference);
  const std::size_t bases = reference.letters();
  Index::Shape shape{.jump_bases = 1, .is_wide = is_wide || bases / 2 > UINT32_MAX ? 1U : 0U};
  // The rest takes 3.25 bytes a base, which leaves the table 0.7.
  while (shape.jump_bases < most_jump_bases && 320ULL << 2 * shape.jump_bases <= 7 * bases)
    ++shape.jump_bases;
  const auto builder = std::make_shared<Builder>(reference, shape, context.memory());
  builder->transform(context);
  return {builder->parts(), builder};
}
}  // namespace whorl::align
