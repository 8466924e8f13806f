#pragma once
#include <map>

#include "whorl/graph/edge_list.hpp"
#include "whorl/io/table_reader.hpp"
#include "whorl/io/vertex_names.hpp"
#include "whorl/storage/output_file.hpp"

/// Edge lists in text (plain, .gz or .zst), Matrix Market, Parquet, Arrow IPC, .npy and .wg files.
/// "-" is standard input. All is collective, and InputErrors name the file.
namespace whorl::io {
struct GraphReadOptions {
  /// The file may say that it is undirected too.
  graph::BuildOptions build;
  bool wants_weights = true;
  bool has_text_ids = false;  ///< Even if they look like numbers.
  std::string vertices;       ///< A file of further vertices.
  /// Its `columns` are the source, the target and perhaps the weight. It may say how text is laid
  /// out, and the rest is not used.
  ReadOptions table;
};

struct NamedGraph {
  /// The vertex that a user spells so, which is the `role`. Throws InputError if none could be.
  [[nodiscard]] graph::Id id_of(Context& context, const std::string& text,
                                std::string_view role) const;

  graph::Graph graph;
  std::shared_ptr<const VertexNames> names;  ///< Null if the ids are numbers.
};

[[nodiscard]] NamedGraph read_graph(Context& context, const std::string& path,
                                    const GraphReadOptions& options = {});

struct GraphCounts {
  std::size_t vertices = 0;
  std::size_t edges = 0;
  bool is_directed = true;
  graph::Dropped dropped;
};

/// Writes it as a .wg file, with the same bytes on any ranks. The caller commits `file`.
GraphCounts convert_graph(Context& context, const std::string& path,
                          const GraphReadOptions& options, OutputFile& file);

/// A vertex on each line, and perhaps a value, which is otherwise 1.
[[nodiscard]] std::map<graph::Id, double> read_personalization(Context& context,
                                                               const std::string& path,
                                                               const NamedGraph& graph,
                                                               const std::string& encoding = "");
}  // namespace whorl::io
