#pragma once
#include "whorl/core/texts.hpp"
#include "whorl/graph/graph.hpp"

namespace whorl::io {
/// The text ids of a graph. A vertex's Id is the place of its text in the order of bytes.
struct VertexNames {
  /// Collective. Each rank may ask for others. A negative id has an empty text.
  [[nodiscard]] Texts texts_of(Context& context, std::span<const graph::Id> ids) const;
  /// Collective, with the same `texts` on all ranks. Throws InputError, which calls it the `role`,
  /// for one that no vertex has.
  [[nodiscard]] std::vector<graph::Id> ids_of(Context& context, std::span<const std::string> texts,
                                              std::string_view role) const;

  Texts own;  ///< This rank's, ascending. Those of later ranks are higher.
};
}  // namespace whorl::io
