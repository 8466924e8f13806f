#pragma once
#include "whorl/graph/listed.hpp"

namespace whorl::graph::detail {
/// Vertices by ascending id, each with how many ends of listed edges it has.
struct Roll {
  Buffer<Id> ids;
  Buffer<std::size_t> ends;
};

/// Collective. The first id of each rank after the first, for ranges of about equal work.
[[nodiscard]] std::vector<Id> choose_borders(Cluster& cluster, const Roll& seen);

/// Finds which vertices there are, and deals them out to the ranks in ranges of about equal work.
class Census {
 public:
  /// Collective.
  Census(Context& context, Listed& listed);

  /// Those that this rank owns.
  [[nodiscard]] const Roll& own() const { return own_; }

  /// Where a code of the list stands in the result of by_code().
  [[nodiscard]] Slot index_of(Slot code) const {
    return code < Listed::tabled ? code : code - Listed::tabled + small_codes_;
  }

  /// Collective. From a value for each vertex of own(), those of the vertices in this rank's list.
  template <class T>
  [[nodiscard]] Buffer<T> by_code(std::span<const T> values) const;

 private:
  void count(Listed& listed);
  void deal_out();

  Context& context_;
  Slot small_codes_ = 0;
  std::size_t codes_ = 0;
  Buffer<Slot> indices_;  // Of this rank's codes, by id.
  Roll own_;
  std::vector<std::vector<Slot>> asked_;  // For each rank, the places in own_ of its vertices.
};
}  // namespace whorl::graph::detail
