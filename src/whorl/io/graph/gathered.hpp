#pragma once
#include "whorl/io/graph/list_file.hpp"
#include "whorl/io/graph_files.hpp"

namespace whorl::io {
/// Edges and vertices on their way to a graph, whose ids may be text.
class Gathered {
 public:
  Gathered(Context& context, const ListShape& shape);

  [[nodiscard]] ListSink edges();
  [[nodiscard]] ListSink vertices();

  /// Both are collective, and spend it.
  [[nodiscard]] NamedGraph build(graph::BuildOptions options);
  GraphCounts store(bool is_directed, OutputFile& file);

 private:
  [[nodiscard]] graph::EdgeList take_list();

  Context& context_;
  bool is_undirected_;
  graph::EdgeList list_;
  std::unique_ptr<Dictionary> dictionary_;
  std::shared_ptr<const VertexNames> names_;
};
}  // namespace whorl::io
