#pragma once
#include <mutex>

#include "whorl/core/texts.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl::io {
/// Gives provisional ids to texts as they come, for many threads at once.
class Dictionary {
 public:
  using Id = std::int64_t;

  explicit Dictionary(Memory memory) : memory_(std::move(memory)), shards_(shard_count) {}

  [[nodiscard]] Id id_of(std::string_view text);
  /// No thread may be adding.
  [[nodiscard]] std::string_view text_of(Id id) const {
    return shards_[id % shard_count].texts[id / shard_count];
  }

  /// Collective. Sorts the texts of all ranks' `ids`, and replaces those with their places. Returns
  /// this rank's run of the texts.
  [[nodiscard]] Texts settle(Context& context, std::span<Id> ids) const;
  /// Collective. The same for all its texts. `places` gets the place for each provisional id.
  [[nodiscard]] Texts settle_all(Context& context, std::vector<std::uint32_t>& places) const;

 private:
  static constexpr std::size_t shard_count = 256;

  struct Cell {
    std::uint32_t hash = 0;
    std::uint32_t number = 0;  // From 1.
  };
  struct alignas(64) Shard {
    std::mutex mutex;
    std::vector<Cell> cells;
    Texts texts;
  };

  Memory memory_;
  std::vector<Shard> shards_;
};

/// Collective. All ranks' texts, in rank order.
[[nodiscard]] Texts concatenate(Context& context, Texts own);
}  // namespace whorl::io
