#include <cstring>

#include "whorl/core/buffer.hpp"
#include "whorl/sequence/search/protein/stages.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/sequence/search/protein/scan_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::search::protein::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<std::int8_t, block_letters>;
constexpr std::size_t lanes = hn::MaxLanes(Tag());
constexpr std::size_t block_steps = block_letters / 2;
/// The query's positions that a block's diagonals pass. Their scores fill a cache line.
constexpr std::size_t window = std::size_t{2} * block_letters;
/// Running scores are kept from this up, so that saturation is their floor.
constexpr int zero = INT8_MIN;

/// For one block of the query, a table has the scores of every two letters of the subject against
/// each position. It fits the first-level cache, and then one load and one addition take 32
/// diagonals two letters on.
class Scanner {
 public:
  Scanner(const Tables& tables, Range groups)
      : tables_(tables),
        groups_(groups),
        sums_(groups.size() * block_letters, zero, {}),
        last_stretches_(sums_.size()) {
    std::array<std::uint16_t, std::size_t{32} * 32> lines{};
    lines.fill(UINT16_MAX);
    twos_.resize(tables.subject_blocks.end * block_steps);
    for (std::size_t at = 0; at < twos_.size(); ++at) {
      const std::uint8_t* const two = tables.subject + 2 * at;
      std::uint16_t& line = lines[32 * two[0] + two[1]];
      if (line == UINT16_MAX) {
        line = static_cast<std::uint16_t>(kinds_.size() * window);
        kinds_.push_back({two[0], two[1]});
      }
      twos_[at] = line;
    }
    table_ = Buffer<std::int8_t>(kinds_.size() * window);
  }

  std::vector<Stretch> run() && {
    for (std::size_t block = tables_.query_blocks.begin; block < tables_.query_blocks.end;
         ++block) {
      const std::size_t lead = tables_.query_blocks.end - block;
      const Range groups{std::max(groups_.begin, tables_.subject_blocks.begin + lead),
                         std::min(groups_.end, tables_.subject_blocks.end + lead)};
      if (groups.begin >= groups.end) continue;
      fill_table(block);
      for (std::size_t lane = 0; lane < block_letters; lane += lanes)
        scan(block * block_letters + lane, groups, groups.begin - lead);
    }
    // By diagonal, whose number rises with the group, and within that as the query's position does.
    std::ranges::sort(stretches_, {}, [](const Stretch& stretch) {
      const std::uint32_t group =
          stretch.subject / block_letters - stretch.query / block_letters + (1U << 25);
      return std::uint64_t{group * block_letters + stretch.query % block_letters} << 32 |
             stretch.subject;
    });
    return std::move(stretches_);
  }

 private:
  void fill_table(std::size_t block) {
    const Tag tag;
    const std::uint8_t* const query = tables_.query + block * block_letters;
    // The scores of each letter at each position, and at the next.
    HWY_ALIGN std::array<std::array<std::int8_t, 2 * window>, 32> singles;  // NOLINT(*-member-init)
    for (std::size_t at = 0; at < 2 * window; at += lanes) {
      const auto letters =
          hn::LoadU(tag, reinterpret_cast<const std::int8_t*>(query) + at % window + at / window);
      const auto is_high = hn::Gt(letters, hn::Set(tag, 15));
      const auto places = hn::And(letters, hn::Set(tag, 15));
      for (std::size_t letter = 0; letter < singles.size(); ++letter) {
        const std::int8_t* const scores = tables_.scores + 32 * letter;
        hn::Store(
            hn::IfThenElse(is_high, hn::TableLookupBytes(hn::LoadDup128(tag, scores + 16), places),
                           hn::TableLookupBytes(hn::LoadDup128(tag, scores), places)),
            tag, &singles[letter][at]);
      }
    }
    for (std::int8_t* line = table_.data(); const auto [first, second] : kinds_) {
      for (std::size_t at = 0; at < window; at += lanes)
        hn::Store(hn::SaturatedAdd(hn::Load(tag, &singles[first][at]),
                                   hn::Load(tag, &singles[second][window + at])),
                  tag, line + at);
      line += window;
    }
  }

  /// `query` is where the first lane's diagonal enters the subject's blocks, from `opposite` on.
  HWY_NOINLINE void scan(std::size_t query, Range groups, std::size_t opposite) {
    const Tag tag;
    const std::size_t lane = query % block_letters;
    HWY_ALIGN std::array<std::int8_t, lanes> limits{};
    for (std::size_t at = 0; at < lanes; ++at)
      limits[at] = static_cast<std::int8_t>(
          zero + std::max(tables_.triggers[query + at] - tables_.slack - 1, 0));
    const auto too_low = hn::Load(tag, limits.data());
    const std::int8_t* const table = table_.data() + lane;
    const std::uint16_t* twos = &twos_[opposite * block_steps];
    std::int8_t* sums = &sums_[(groups.begin - groups_.begin) * block_letters + lane];
    for (const std::int8_t* const end = sums + groups.size() * block_letters; sums != end;
         sums += block_letters, twos += block_steps) {
      auto sum = hn::Load(tag, sums);
      auto best = too_low;
#pragma GCC unroll 16
      for (std::size_t step = 0; step < block_steps; step += 2) {
        std::uint32_t lines = 0;
        std::memcpy(&lines, twos + step, sizeof lines);
        sum = hn::SaturatedAdd(sum, hn::LoadU(tag, table + (lines & 0xffff) + 2 * step));
        best = hn::Max(best, sum);
        sum = hn::SaturatedAdd(sum, hn::LoadU(tag, table + (lines >> 16) + 2 * step + 2));
        best = hn::Max(best, sum);
      }
      hn::Store(sum, tag, sums);
      if (const auto passed = hn::Gt(best, too_low); HWY_UNLIKELY(!hn::AllFalse(tag, passed))) {
        std::uint64_t bits = 0;
        hn::StoreMaskBits(tag, passed, reinterpret_cast<std::uint8_t*>(&bits));
        note(bits, query, 2 * static_cast<std::size_t>(twos - twos_.data()),
             static_cast<std::size_t>(sums - sums_.data()));
      }
    }
  }

  void note(std::uint64_t passed, std::size_t query, std::size_t subject, std::size_t diagonal) {
    for (; passed != 0; passed &= passed - 1) {
      const auto lane = static_cast<std::size_t>(std::countr_zero(passed));
      std::uint32_t& last = last_stretches_[diagonal + lane];
      if (last == 0 || stretches_[last - 1].subject + stretches_[last - 1].length != subject) {
        stretches_.push_back(
            {static_cast<std::uint32_t>(query + lane), static_cast<std::uint32_t>(subject), 0});
        last = static_cast<std::uint32_t>(stretches_.size());
      }
      stretches_[last - 1].length += block_letters;
    }
  }

  const Tables& tables_;
  Range groups_;
  Buffer<std::int8_t> sums_;                   // By diagonal.
  std::vector<std::uint32_t> last_stretches_;  // By diagonal, counted from 1.
  std::vector<std::array<std::uint8_t, 2>> kinds_;
  std::vector<std::uint16_t> twos_;  // The subject, as lines of the table.
  Buffer<std::int8_t> table_;
  std::vector<Stretch> stretches_;
};

std::vector<Stretch> scan_diagonals(const Tables& tables, Range diagonals) {
  return Scanner(tables, {diagonals.begin / block_letters, diagonals.end / block_letters}).run();
}
}  // namespace whorl::search::protein::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::search::protein {
HWY_EXPORT(scan_diagonals);
std::vector<Stretch> scan_diagonals(const Tables& tables, Range diagonals) {
  return HWY_DYNAMIC_DISPATCH(scan_diagonals)(tables, diagonals);
}
}  // namespace whorl::search::protein
#endif
