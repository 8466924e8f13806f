#pragma once
#include <mutex>

#include "whorl/io/vertex_names.hpp"

namespace whorl::io {
/// Gives provisional ids to texts as they come, for many threads at once.
class Dictionary {
 public:
  explicit Dictionary(Memory memory) : memory_(std::move(memory)), shards_(shard_count) {}

  [[nodiscard]] graph::Id id_of(std::string_view text);
  /// No thread may be adding.
  [[nodiscard]] std::string_view text_of(graph::Id id) const {
    return shards_[id % shard_count].texts[id / shard_count];
  }

  /// Collective. Sorts the texts of all ranks' `ids`, and replaces those with the final ones.
  [[nodiscard]] VertexNames settle(Context& context, std::span<graph::Id> ids) const;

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
}  // namespace whorl::io
