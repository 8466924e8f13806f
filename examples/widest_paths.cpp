// A new graph algorithm: how wide a load can get from a source to each vertex, if an edge's weight
// is its width.
//
//   mpirun -n 3 widest_paths roads.txt 1
#include <cmath>

#include "whorl/graph/engine.hpp"
#include "whorl/io/graph_files.hpp"
#include "whorl/io/table_writer.hpp"
#include "whorl/runtime/program.hpp"

struct WidestPaths {
  using Message = double;
  using Combiner = whorl::Max;

  [[nodiscard]] double send(whorl::Slot from, double width) const {
    return std::min(widths[from], width);
  }
  bool receive(whorl::Slot to, double width) {
    if (width <= widths[to]) return false;
    widths[to] = width;
    return true;
  }

  whorl::Buffer<double> widths;
};

int main(int argc, char** argv) {
  return whorl::run_program("widest_paths", [&](whorl::Cluster& cluster) {
    if (argc != 3) throw whorl::UsageError("usage: widest_paths EDGES SOURCE");
    whorl::Context context(cluster);
    const auto named = whorl::io::read_graph(context, argv[1]);
    const whorl::graph::Graph& graph = named.graph;

    WidestPaths program{whorl::Buffer<double>(graph.slots())};
    whorl::graph::Engine engine(context, graph, program);
    if (const auto source = graph.slot_of(named.id_of(context, argv[2], "source"))) {
      program.widths[*source] = INFINITY;
      engine.activate(*source);
    }
    engine.run();

    const auto vertices = graph.vertices(context);
    const auto widths = graph.in_id_order(context, std::move(program.widths));
    whorl::OutputFile output(cluster, "-");
    whorl::io::write_table(context, output, {{{"vertex"}, vertices}, {{"width"}, widths}});
    whorl::OutputFile::commit(cluster, {&output});
  });
}
