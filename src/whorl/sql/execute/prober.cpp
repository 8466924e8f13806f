#include "whorl/sql/execute/prober.hpp"

#include <atomic>

#include "whorl/sql/expression/evaluate.hpp"

namespace whorl::sql {
namespace {
using Side = JoinShape::Side;

template <class Number>
Number load(Number& shared) {
  return std::atomic_ref(shared).load(std::memory_order_relaxed);
}

template <class Number>
void store(Number& shared, Number value) {
  if (load(shared) != value) std::atomic_ref(shared).store(value, std::memory_order_relaxed);
}
}  // namespace

Vector take_or_null(const Vector& column, const Picks& rows) {
  if (column.size == 0) return Vector::all_null(column.type, rows.size());
  Picks present = rows;
  for (std::uint32_t& row : present) row = row == GroupTable::none ? 0 : row;
  Vector cells = column.take(present);
  Flag* const nulls = cells.own_nulls();
  for (std::size_t at = 0; at < rows.size(); ++at)
    nulls[at] |= rows[at] == GroupTable::none ? 1 : 0;
  return cells;
}

/// The pairs of one batch, a batch at a time.
class Prober::Pairs {
 public:
  Pairs(Prober& prober, const Batch& batch, const Emit& emit)
      : prober_(prober), shape_(*prober.shape_), batch_(batch), emit_(emit) {
    if (!shape_.tracks(Side::probe) || shape_.gives_pairs()) return;
    has_partner_ = Vector(Kind::boolean, batch.rows);
    std::memset(has_partner_.values.get(), 0, batch.rows);
  }

  bool run() {
    JoinTable::Found found = table().find(batch_);
    thresholds_ = table().thresholds(batch_);
    const bool needs_one = !shape_.gives_pairs() && shape_.tracks(Side::probe);
    if (table().is_unique() || (needs_one && shape_.conditions.empty())) {
      probes_ = std::move(found.rows);
      builds_ = std::move(found.runs);
      if (!needs_one || !shape_.conditions.empty()) {
        for (std::uint32_t& place : builds_) place = table().row_at(place);
      }
      keeps_order_ = true;
      if (!flush()) return false;
    } else if (!(needs_one ? add_until_one_holds(found) : add_all(found))) {
      return false;
    }
    if (!shape_.tracks(Side::probe)) return true;
    if (needs_one) return prober_.give_tracked(batch_, Side::probe, has_partner_, emit_);
    add_lone_rows(batch_.rows);
    return emit_all(gathered(shape_.outputs), emit_);
  }

 private:
  [[nodiscard]] const JoinTable& table() const { return prober_.table_; }

  bool add(std::uint32_t row, Range places) {
    for (std::size_t place = places.begin; place < places.end; ++place) {
      if (!thresholds_.empty()) place = table().skip({place, places.end}, thresholds_[row]);
      if (place >= places.end) break;
      probes_.push_back(row);
      builds_.push_back(table().row_at(place));
      if (probes_.size() == batch_rows && !flush()) return false;
    }
    return true;
  }

  bool add_all(const JoinTable::Found& found) {
    std::vector<Range> candidates = table().candidates(batch_, found);
    for (std::size_t at = 0; at < candidates.size(); ++at) {
      if (!shape_.gives_pairs()) prober_.skip_flagged(found.runs[at], candidates[at]);
      if (!add(found.rows[at], candidates[at])) return false;
    }
    return flush();
  }

  bool add_until_one_holds(const JoinTable::Found& found) {
    std::vector<Range> candidates = table().candidates(batch_, found);
    for (std::size_t step = 2, tried = 1; tried > 0; step *= 4) {
      tried = 0;
      for (std::size_t at = 0; at < candidates.size(); ++at) {
        Range& rest = candidates[at];
        if (rest.size() == 0 || has_partner_.cells<Flag>()[found.rows[at]] != 0) continue;
        const std::size_t first = std::exchange(rest.begin, std::min(rest.end, rest.begin + step));
        if (!add(found.rows[at], {first, rest.begin})) return false;
        ++tried;
      }
      if (!flush()) return false;
    }
    return true;
  }

  [[nodiscard]] Batch gathered(const std::vector<JoinShape::Origin>& origins) const {
    const bool has_all = keeps_order_ && probes_.size() == batch_.rows;
    Batch pairs{probes_.size()};
    pairs.columns.reserve(origins.size());
    for (const auto& [side, slot, type] : origins) {
      pairs.columns.push_back(side == Side::build ? from_build(table().rows().columns[slot])
                              : has_all           ? batch_.columns[slot]
                                                  : batch_.columns[slot].take(probes_));
    }
    return pairs;
  }

  [[nodiscard]] Vector from_build(const Vector& column) const {
    return has_lone_rows_ ? take_or_null(column, builds_) : column.take(builds_);
  }

  /// Gives the rows without a partner their places among the pairs, and up to `end`.
  void add_lone_rows(std::size_t end) {
    const Picks probes = std::exchange(probes_, {});
    const Picks builds = std::exchange(builds_, {});
    for (std::size_t at = 0; at <= probes.size(); ++at) {
      for (; next_lone_ < (at < probes.size() ? probes[at] : end); ++next_lone_) {
        probes_.push_back(next_lone_);
        builds_.push_back(GroupTable::none);
        has_lone_rows_ = true;
      }
      if (at == probes.size()) break;
      probes_.push_back(probes[at]);
      builds_.push_back(builds[at]);
      next_lone_ = probes[at] + 1;
    }
  }

  void test() {
    if (shape_.conditions.empty() || probes_.empty()) return;
    const Batch pairs = gathered(shape_.tested);
    Selection kept;
    for (const Expr& condition : shape_.conditions) narrow(kept, *condition, pairs);
    if (!kept) return;
    for (Picks* rows : {&probes_, &builds_}) {
      for (std::size_t at = 0; at < kept->size(); ++at) (*rows)[at] = (*rows)[(*kept)[at]];
      rows->resize(kept->size());
    }
  }

  bool flush() {
    test();
    if (has_partner_.values) {
      for (const std::uint32_t row : probes_) has_partner_.cells<Flag>()[row] = 1;
    }
    if (shape_.tracks(Side::build)) {
      for (const std::uint32_t row : builds_) store(prober_.has_partner_[row], 1);
    }
    if (shape_.gives_pairs() && shape_.tracks(Side::probe))
      add_lone_rows(keeps_order_ ? batch_.rows : 0);
    const bool wants_more =
        !shape_.gives_pairs() || probes_.empty() || emit_all(gathered(shape_.outputs), emit_);
    has_lone_rows_ = false;
    probes_.clear();
    builds_.clear();
    prober_.context_.memory().relax();
    return wants_more && !prober_.context_.is_asked_to_stop();
  }

  Prober& prober_;
  const JoinShape& shape_;
  const Batch& batch_;
  const Emit& emit_;
  std::vector<std::uint64_t> thresholds_;
  Picks probes_;
  Picks builds_;
  bool keeps_order_ = false;
  bool has_lone_rows_ = false;
  std::uint32_t next_lone_ = 0;
  Vector has_partner_;
};

Prober::Prober(std::shared_ptr<const JoinShape> shape, JoinTable table, const Context& context)
    : shape_(std::move(shape)), table_(std::move(table)), context_(context) {
  if (!shape_->tracks(Side::build)) return;
  has_partner_ = Buffer<std::int32_t>(table_.rows().rows, context.memory());
  if (!shape_->gives_pairs()) flagged_ = Buffer<std::uint32_t>(table_.runs(), context.memory());
}

bool Prober::probe(const Batch& batch, const Emit& emit) { return Pairs(*this, batch, emit).run(); }

void Prober::add_flags(std::size_t first, std::span<const Flag> flags) {
  for (std::size_t at = 0; at < flags.size(); ++at) {
    if (flags[at] != 0) store(has_partner_[table_.row_at(first + at)], 1);
  }
}

// Otherwise many equal keys on both sides would take quadratic time.
void Prober::skip_flagged(std::size_t run, Range& places) {
  const std::size_t start = table_.starts()[run];
  std::size_t open = start + load(flagged_[run]);
  while (open < places.end && load(has_partner_[table_.row_at(open)]) != 0) ++open;
  store(flagged_[run], static_cast<std::uint32_t>(open - start));
  places.begin = std::clamp(open, places.begin, places.end);
}

void Prober::share_flags(Cluster& cluster) {
  cluster.allreduce_each(std::span<std::int32_t>(has_partner_), Max{});
}

void Prober::save(StateWriter& writer) const {
  std::vector<std::int32_t> flags(has_partner_.begin(), has_partner_.end());
  context_.cluster().allreduce_each(std::span(flags), Max{});
  writer.write(std::vector<Flag>(flags.begin(), flags.end()));
}

void Prober::restore(StateReader& reader) {
  const auto flags = reader.read<std::vector<Flag>>();
  if (flags.size() != has_partner_.size()) throw Error("the checkpoint belongs to another join");
  std::ranges::copy(flags, has_partner_.begin());
}

bool Prober::finish(Range rows, const Emit& emit) const {
  for (std::size_t first = rows.begin; first < rows.end; first += batch_rows) {
    const Vector flags(Kind::boolean, std::min(batch_rows, rows.end - first));
    std::copy_n(&has_partner_[first], flags.size, flags.cells<Flag>());
    if (!give_tracked(table_.rows().slice(first, flags.size), Side::build, flags, emit))
      return false;
  }
  return true;
}

bool Prober::give_tracked(const Batch& rows, Side side, const Vector& has_partner,
                          const Emit& emit) const {
  Selection kept;
  if (shape_->kind != JoinKind::mark) {
    Flag* const flags = has_partner.cells<Flag>();
    if (shape_->kind != JoinKind::semi)
      std::transform(flags, flags + rows.rows, flags, std::logical_not());
    narrow(kept, has_partner);
    if (kept && kept->empty()) return true;
  }
  Batch result{kept ? kept->size() : rows.rows};
  for (const JoinShape::Origin& origin : shape_->outputs) {
    if (origin.side == side) {
      result.columns.push_back(kept ? rows.columns[origin.slot].take(*kept)
                                    : rows.columns[origin.slot]);
    } else {
      result.columns.push_back(
          origin.side == Side::mark ? has_partner : Vector::all_null(origin.type, result.rows));
    }
  }
  return emit(result);
}
}  // namespace whorl::sql
