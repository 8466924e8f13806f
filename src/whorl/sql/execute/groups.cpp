#include "whorl/sql/execute/groups.hpp"

#include <algorithm>
#include <bit>

#include "whorl/core/hash.hpp"
#include "whorl/sql/values/cells.hpp"

namespace whorl::sql {
namespace {
constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
/// The bits below pick nothing, and the highest pick the partition.
constexpr int slot_shift = 22;

/// One to one.
std::uint64_t mixed(std::uint64_t bits) {
  bits *= golden;
  return (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
}

template <class Cell>
std::uint64_t bits_of(const Cell& cell) {
  if constexpr (std::is_same_v<Cell, double>) {
    return std::isnan(cell) ? 1 : std::bit_cast<std::uint64_t>(cell + 0.0);
  } else if constexpr (std::is_same_v<Cell, Text>) {
    if (!cell.is_long()) return mixed(cell.half(1)) + cell.half(0);
    return hash_of(std::as_bytes(std::span<const char>(cell.view())));
  } else if constexpr (std::is_same_v<Cell, Interval>) {
    return bits_of(length_of(cell));
  } else if constexpr (std::is_same_v<Cell, Wide>) {
    return mixed(static_cast<std::uint64_t>(cell >> 64)) + static_cast<std::uint64_t>(cell);
  } else if constexpr (precision::Extended<Cell>) {
    std::uint64_t bits = bits_of(cell.term(0));
    for (std::size_t at = 1; at < sizeof(Cell) / sizeof(double) && isfinite(cell); ++at)
      bits = mixed(bits) + bits_of(cell.term(at));
    return bits;
  } else {
    return static_cast<std::uint64_t>(cell);
  }
}

/// Where the group with this hash is, or would be.
std::size_t slot_of(std::uint64_t hash, const std::uint32_t* slots, std::size_t mask,
                    const std::uint64_t* hashes) {
  std::size_t slot = hash >> slot_shift & mask;
  while (slots[slot] != GroupTable::none && hashes[slots[slot]] != hash) slot = (slot + 1) & mask;
  return slot;
}

/// For a table beyond the nearest caches.
void prefetch_slots(const Picks& slots, const Hashes& hashes) {
  if (slots.size() <= 1 << 16) return;
  for (const std::uint64_t hash : hashes)
    __builtin_prefetch(&slots[hash >> slot_shift & (slots.size() - 1)]);
}
}  // namespace

Hashes hashes_of(const Batch& keys) {
  Hashes hashes(keys.rows);
  for (const Vector& key : keys.columns) {
    with_cell(key.type, [&, out = hashes.data(), nulls = key.nulls.get()]<class Cell>(Cell) {
      const Cell* const cells = key.cells<Cell>();
      for (std::size_t row = 0, count = keys.rows; row < count; ++row)
        out[row] =
            mixed(out[row] + (nulls != nullptr && nulls[row] != 0 ? golden : bits_of(cells[row])));
    });
  }
  return hashes;
}

Picks partitions_of(const Hashes& hashes, std::size_t count) {
  Picks partitions(hashes.size());
  for (std::size_t row = 0; row < hashes.size(); ++row)
    partitions[row] = (hashes[row] >> 32) * count >> 32;
  return partitions;
}

void mark_unequal(const Vector& one, const Vector& other, const std::uint32_t* rows,
                  Flag* __restrict differs) {
  with_cell(one.type, [&, has_nulls = one.nulls || other.nulls]<class Cell>(Cell) {
    const Cell* const a = one.cells<Cell>();
    const Cell* const b = other.cells<Cell>();
    for (std::size_t at = 0, count = one.size; at < count; ++at) {
      const bool is_equal = has_nulls && (one.is_null(at) || other.is_null(rows[at]))
                                ? one.is_null(at) == other.is_null(rows[at])
                                : is_same(a[at], b[rows[at]]);
      differs[at] |= is_equal ? 0 : 1;
    }
  });
}

Picks GroupTable::insert(const Batch& keys) {
  return verified(keys, hashes_of(keys), std::bind_front(&GroupTable::insert_hashes, this));
}

Picks GroupTable::find(const Batch& keys) const {
  return verified(keys, hashes_of(keys), [this](const Batch&, const Hashes& hashes) {
    prefetch_slots(slots_, hashes);
    Picks groups(hashes.size());
    for (std::size_t row = 0; row < groups.size(); ++row)
      groups[row] = slots_[slot_of(hashes[row], slots_.data(), slots_.size() - 1, hashes_.data())];
    return groups;
  });
}

// A key whose hash is another's takes the next one, so no two groups have the same.
Picks GroupTable::verified(const Batch& keys, Hashes hashes, const Guess& guess) const {
  Picks groups = guess(keys, hashes);
  if (size() == 0) return groups;
  const std::vector<Vector>& known = keys_.batch().columns;
  if (known.size() == 1 && known[0].type.is_word() && !known[0].nulls && !keys.columns[0].nulls)
    return groups;
  Picks compared = groups;
  for (std::uint32_t& group : compared) group = group == none ? 0 : group;
  std::vector<Flag> differs(keys.rows);
  for (std::size_t at = 0; at < known.size(); ++at)
    mark_unequal(keys.columns[at], known[at], compared.data(), differs.data());
  Picks wrong;
  for (std::uint32_t row = 0; row < keys.rows; ++row) {
    if ((differs[row] & (groups[row] != none ? 1 : 0)) == 0) continue;
    hashes[wrong.size()] = (hashes[row] >> 32 << 32) | static_cast<std::uint32_t>(hashes[row] + 1);
    wrong.push_back(row);
  }
  if (wrong.empty()) return groups;
  hashes.resize(wrong.size());
  scatter_cells(verified(keys.take(wrong), std::move(hashes), guess).data(), wrong, sizeof none,
                groups.data());
  return groups;
}

Picks GroupTable::insert_hashes(const Batch& keys, const Hashes& hashes) {
  make_room(size() + keys.rows);
  prefetch_slots(slots_, hashes);
  const auto before = static_cast<std::uint32_t>(size());
  hashes_.resize(before + keys.rows);
  Picks groups(keys.rows);
  Picks fresh(keys.rows);
  std::uint32_t* const slots = slots_.data();
  std::uint32_t next = before;
  for (std::size_t row = 0, mask = slots_.size() - 1; row < groups.size(); ++row) {
    std::uint32_t& slot = slots[slot_of(hashes[row], slots, mask, hashes_.data())];
    if (slot == none) {
      fresh[next - before] = row;
      hashes_[next] = hashes[row];
      slot = next++;
    }
    groups[row] = slot;
  }
  hashes_.resize(next);
  keys_.append(keys, std::span(fresh).first(next - before));
  return groups;
}

void GroupTable::make_room(std::size_t groups) {
  if (2 * groups <= slots_.size()) return;
  slots_.assign(std::bit_ceil((groups < 1 << 16 ? 8 : 3) * groups), none);
  const std::size_t mask = slots_.size() - 1;
  for (std::uint32_t group = 0; group < size(); ++group) {
    std::size_t slot = hashes_[group] >> slot_shift & mask;
    while (slots_[slot] != none) slot = (slot + 1) & mask;
    slots_[slot] = group;
  }
}
}  // namespace whorl::sql
