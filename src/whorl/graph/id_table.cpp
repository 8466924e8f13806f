#include "whorl/graph/id_table.hpp"

#include <mutex>

namespace whorl::graph::detail {
namespace {
bool has_room(std::size_t cells, std::size_t ids) { return 4 * ids <= 3 * cells; }
}  // namespace

std::size_t IdTable::home_of(std::uint64_t id) const {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  id *= odd;
  return static_cast<std::size_t>(
      static_cast<unsigned __int128>((id ^ id >> 32) * odd) * cells_.size() >> 64);
}

std::pair<std::uint32_t, bool> IdTable::find_or_add(std::uint64_t id) {
  for (std::size_t at = home_of(id);; at = at + 1 == cells_.size() ? 0 : at + 1) {
    const std::atomic_ref key(cells_[at].id);
    const std::atomic_ref number(cells_[at].number);
    std::uint64_t found = key.load(std::memory_order_relaxed);
    if (found == 0 && key.compare_exchange_strong(found, id)) {
      const auto next = static_cast<std::uint32_t>(size_++);
      number.store(next + 1, std::memory_order_relaxed);
      return {next, true};
    }
    if (found != id) continue;
    std::uint32_t stored = 0;
    while (stored == 0) stored = number.load(std::memory_order_relaxed);
    return {stored - 1, false};
  }
}

void IdTable::grow_for(std::size_t ids) {
  const std::scoped_lock lock(mutex_);
  if (has_room(cells_.size(), ids)) return;
  const Buffer<Cell> old = std::exchange(cells_, zeroed<Cell>(context_, ids * 5 / 2));
  for (const Cell& cell : old) {
    if (cell.id == 0) continue;
    std::size_t at = home_of(cell.id);
    while (cells_[at].id != 0) at = at + 1 == cells_.size() ? 0 : at + 1;
    cells_[at] = cell;
  }
}

void IdTable::number(std::span<Id> ids) {
  const std::size_t most = promised_ += ids.size();
  if (most >= std::size_t{1} << 31) throw InputError("a rank can take 2 billion vertices at most");
  std::shared_lock lock(mutex_);
  if (!has_room(cells_.size(), most)) {
    lock.unlock();
    grow_for(most);
    lock.lock();
  }
  constexpr std::size_t ahead = 16;
  std::size_t known = 0;
  const auto key_of = [](Id id) { return static_cast<std::uint64_t>(id) + 1; };
  for (std::size_t index = 0; index < ids.size(); ++index) {
    if (index + ahead < ids.size())
      __builtin_prefetch(&cells_[home_of(key_of(ids[index + ahead]))]);
    const auto [number, is_new] = find_or_add(key_of(ids[index]));
    ids[index] = number;
    known += is_new ? 0 : 1;
  }
  promised_ -= known;
}

Buffer<Id> IdTable::take_ids() {
  Buffer<Id> ids = zeroed<Id>(context_, size_);
  const Buffer<Cell> cells = std::exchange(cells_, {});
  for_all(context_, cells.size(), [&](std::size_t at) {
    if (cells[at].id != 0) ids[cells[at].number - 1] = static_cast<Id>(cells[at].id - 1);
  });
  return ids;
}
}  // namespace whorl::graph::detail
