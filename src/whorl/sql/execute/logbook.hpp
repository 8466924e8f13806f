#pragma once
#include "whorl/runtime/context.hpp"
#include "whorl/runtime/journal.hpp"
#include "whorl/sql/execute/store.hpp"

namespace whorl::sql {
/// A query's part of a checkpoint: the rows that each morsel has left in a Store. A resumed query
/// goes through its plan again, and takes these in place of the morsels' work. All members are
/// collective.
class Logbook {
 public:
  /// What was saved for another `plan`, as by another version, is dropped.
  Logbook(Context& context, const std::string& plan);

  /// Gets the rows of the first few `places` into the store, from the checkpoint or else by `work`.
  /// Returns how many places those are. A checkpoint's may run on, up to `last_end`.
  std::size_t advance(Store& store, Range places, std::size_t last_end,
                      const std::function<void(Range)>& work);
  /// For what else morsels change. It is saved for as long as the result lives.
  template <class State>
  [[nodiscard]] std::shared_ptr<const void> keep(State& state) {
    const std::string name = prefix_ + std::to_string(++states_);
    return std::unique_ptr<Checkpoint::Kept>(new auto(context_.checkpoint().keep(name, state)));
  }
  void finish();

 private:
  [[nodiscard]] bool is_whole() const;
  std::size_t replay(Store& store, Range places);
  void record(const Store& store, std::size_t first_piece, Range places);

  Context& context_;
  std::size_t morsels_at_once_;
  std::string name_;
  std::string prefix_;
  std::size_t states_ = 0;
  std::uint64_t plan_sum_ = 0;
  std::size_t saved_morsels_ = 0;
  std::size_t replayed_morsels_ = 0;
  detail::Journal journal_;
  Checkpoint::Kept kept_;
};
}  // namespace whorl::sql
