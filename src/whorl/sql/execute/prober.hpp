#pragma once
#include "whorl/runtime/context.hpp"
#include "whorl/sql/execute/flow.hpp"
#include "whorl/sql/execute/join_table.hpp"
#include "whorl/sql/plan/plan.hpp"

namespace whorl::sql {
/// What a join does with the pairs that its keys find.
struct JoinShape {
  enum class Side : std::uint8_t { probe, build, mark };
  struct Origin {
    Side side;
    std::size_t slot;
    Type type;
  };

  [[nodiscard]] bool gives_pairs() const { return kind <= JoinKind::full; }
  /// Whether it must know which rows of a side have had a partner.
  [[nodiscard]] bool tracks(Side side) const {
    return kind == JoinKind::full ||
           (kind != JoinKind::inner && builds_left == (side == Side::build));
  }

  JoinKind kind;
  bool builds_left;
  JoinKeys keys;
  std::vector<Origin> outputs;
  std::vector<Origin> tested;
  Exprs conditions;  ///< All but the keys, located among those that are tested.
};

/// GroupTable::none gives NULL.
[[nodiscard]] Vector take_or_null(const Vector& column, const Picks& rows);

/// Joins batches to one table, on any number of threads.
class Prober {
 public:
  Prober(std::shared_ptr<const JoinShape> shape, JoinTable table, const Context& context);

  [[nodiscard]] const JoinTable& table() const { return table_; }
  [[nodiscard]] const JoinShape& shape() const { return *shape_; }
  [[nodiscard]] bool is_asked_to_stop() const { return context_.is_asked_to_stop(); }
  /// For places from `first` on, whether a probe elsewhere has found it.
  void add_flags(std::size_t first, std::span<const Flag> flags);
  bool probe(const Batch& batch, const Emit& emit);
  /// Collective, after the last probe, if all ranks have the table.
  void share_flags(Cluster& cluster);
  /// For a checkpoint of such a join. Both are collective.
  void save(StateWriter& writer) const;
  void restore(StateReader& reader);
  /// After the last probe: what some rows of a build side that is tracked give.
  // NOLINTNEXTLINE(modernize-use-nodiscard): only a caller that has more to give needs it.
  bool finish(Range rows, const Emit& emit) const;

 private:
  class Pairs;

  [[nodiscard]] bool give_tracked(const Batch& rows, JoinShape::Side side,
                                  const Vector& has_partner, const Emit& emit) const;
  void skip_flagged(std::size_t run, Range& places);

  std::shared_ptr<const JoinShape> shape_;
  JoinTable table_;
  const Context& context_;
  Buffer<std::int32_t> has_partner_;
  Buffer<std::uint32_t> flagged_;  // How many of a run's first rows have one.
};
}  // namespace whorl::sql
