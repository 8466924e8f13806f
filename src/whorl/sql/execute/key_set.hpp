#pragma once
#include "whorl/cluster/cluster.hpp"
#include "whorl/sql/values/vector.hpp"

namespace whorl::sql {
/// The values of one key on a join's build side: a bit for each integer of a range, or else for
/// each hash of a few bits, which lets some other values pass too.
class KeySet {
 public:
  /// Collective, with each rank's own values.
  KeySet(Cluster& cluster, const Vector& values, bool may_match_null, const Memory& memory);

  /// Whether each value may be in it.
  [[nodiscard]] Vector test(const Vector& values) const;
  /// Whether no value within a morsel's bounds is.
  [[nodiscard]] bool rules_out(const Vector& bounds) const;

  [[nodiscard]] bool is_exact() const { return is_exact_; }
  // The rest is for an exact one.
  [[nodiscard]] const std::vector<std::uint64_t>& bits() const { return bits_; }
  /// The last bit, which is not set, for a value outside the range.
  [[nodiscard]] std::uint64_t place_of(Word value) const {
    return std::min(static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(low_), span_);
  }

 private:
  void add(const Vector& values);

  Word low_ = INT64_MAX;
  Word high_ = INT64_MIN;
  std::uint64_t span_ = 0;
  bool is_exact_ = false;
  bool has_null_ = false;
  std::vector<std::uint64_t> bits_;
};

/// A row whose column has no value of the set will be dropped further up, so it may go at once.
struct KeyFilter {
  int column;
  std::shared_ptr<const KeySet> keys;
};
using KeyFilters = std::vector<KeyFilter>;
}  // namespace whorl::sql
