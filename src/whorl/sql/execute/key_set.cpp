#include "whorl/sql/execute/key_set.hpp"

#include <bit>

#include "whorl/sql/execute/groups.hpp"

namespace whorl::sql {
namespace {
constexpr std::uint64_t most_bits = std::uint64_t{1} << 28;

/// Two bits of one word.
std::uint64_t pattern_of(std::uint64_t hash) {
  return std::uint64_t{1} << (hash >> 20 & 63) | std::uint64_t{1} << (hash >> 26 & 63);
}
}  // namespace

KeySet::KeySet(Cluster& cluster, const Vector& values, bool may_match_null, const Memory& memory) {
  memory.for_runs(values.size, [&, is_word = values.type.is_word()](Range run) {
    for (std::size_t row = run.begin; row < run.end; ++row) {
      if (values.is_null(row)) {
        has_null_ = may_match_null;
      } else if (is_word) {
        low_ = std::min(low_, values.cells<Word>()[row]);
        high_ = std::max(high_, values.cells<Word>()[row]);
      }
    }
  });
  low_ = cluster.allreduce(low_, Min{});
  high_ = cluster.allreduce(high_, Max{});
  has_null_ = cluster.allreduce(has_null_ ? 1 : 0, Max{}) == 1;
  const std::size_t count = cluster.allreduce(values.size, Sum{});
  const Wide span = std::max<Wide>(Wide{high_} - low_ + 1, 0);
  is_exact_ =
      values.type.is_word() && span <= std::clamp<Wide>(Wide{count} * 512, 1 << 20, most_bits);
  span_ = is_exact_ ? static_cast<std::uint64_t>(span) : std::min(16 * count, most_bits);
  bits_.resize(span_ / 64 + 1);
  memory.for_runs(values.size, [&](Range run) { add(values.slice(run.begin, run.size())); });
  cluster.allreduce_each(std::span(bits_),
                         [](std::uint64_t& into, std::uint64_t from) { into |= from; });
}

void KeySet::add(const Vector& values) {
  if (!is_exact_) {
    for (const std::uint64_t hash : hashes_of({values.size, {values}}))
      bits_[(hash >> 32) * bits_.size() >> 32] |= pattern_of(hash);
    return;
  }
  for (std::size_t row = 0; row < values.size; ++row) {
    const std::uint64_t place = place_of(values.cells<Word>()[row]);
    if (!values.is_null(row)) bits_[place / 64] |= std::uint64_t{1} << place % 64;
  }
}

Vector KeySet::test(const Vector& values) const {
  Vector result(Kind::boolean, values.size);
  Flag* __restrict const flags = result.cells<Flag>();
  const std::uint64_t* const bits = bits_.data();
  const std::size_t count = values.size;
  if (is_exact_) {
    const Word* const cells = values.cells<Word>();
    for (std::size_t row = 0; row < count; ++row) {
      const std::uint64_t place = place_of(cells[row]);
      flags[row] = bits[place / 64] >> place % 64 & 1;
    }
  } else {
    const Hashes hashes = hashes_of({count, {values}});
    for (std::size_t row = 0; row < count; ++row)
      flags[row] =
          (~bits[(hashes[row] >> 32) * bits_.size() >> 32] & pattern_of(hashes[row])) == 0 ? 1 : 0;
  }
  for (std::size_t row = 0; values.nulls && row < count; ++row) {
    if (values.is_null(row)) flags[row] = has_null_ ? 1 : 0;
  }
  return result;
}

bool KeySet::rules_out(const Vector& bounds) const {
  if (has_null_ || !bounds.type.is_word()) return false;
  const Word low = std::max(bounds.cells<Word>()[0], low_);
  const Word high = std::min(bounds.cells<Word>()[1], high_);
  return low > high ||
         (is_exact_ && std::all_of(&bits_[place_of(low) / 64], &bits_[place_of(high) / 64] + 1,
                                   std::logical_not()));
}
}  // namespace whorl::sql
