#pragma once
#include "whorl/sequence/search/search.hpp"

namespace whorl::search {
/// Filters, orders and limits one query's hits after another's.
class Shortlist {
 public:
  Shortlist(const Options& options, const Memory& memory)
      : options_(options), added_(memory), hits_(memory) {}

  /// A subject's come in their order.
  void add(const Hit& hit, std::size_t query_letters);
  /// They last until the next call.
  [[nodiscard]] std::span<const Hit> finish();

 private:
  const Options& options_;
  List<Hit> added_;
  List<Hit> hits_;
};
}  // namespace whorl::search
