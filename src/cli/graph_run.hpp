#pragma once
#include "cli/run.hpp"
#include "whorl/io/graph_files.hpp"
#include "whorl/io/table_writer.hpp"
#include "whorl/report/graph_page.hpp"

namespace whorl::cli {
/// What all commands on a graph take.
struct GraphArguments {
  void declare_input(Options& options);
  void declare_ranks(Options& options);
  [[nodiscard]] io::GraphReadOptions read_options() const;

  std::string edges;
  bool is_undirected = false;
  io::GraphReadOptions read;
  std::optional<int> hub_degree;
  std::optional<int> group_size;
  CommonOptions common;
};

/// What an algorithm needs of the graph and the device.
struct GraphNeeds {
  std::string algorithm;
  graph::Ways ways = graph::Ways::all;
  bool has_gpu_path = false;
  bool wants_weights = false;
  bool ignores_direction = false;
};

[[nodiscard]] Figures figures_of(const io::GraphCounts& counts);
[[nodiscard]] Figures figures_of(const graph::Graph& graph, const graph::Work& work);
/// "3 vertices and 2 directed edges", and what was dropped.
[[nodiscard]] std::string described(const io::GraphCounts& counts);

/// One algorithm from the file to the result. All members are collective.
class GraphRun {
 public:
  /// Reads the graph.
  GraphRun(Cluster& cluster, const GraphArguments& arguments, const GraphNeeds& needs,
           const std::string& other_input = "");

  [[nodiscard]] Context& context() { return run_.context(); }
  [[nodiscard]] const io::NamedGraph& named() const { return graph_; }
  [[nodiscard]] const graph::Graph& graph() const { return graph_.graph; }

  /// Times it.
  template <class Algorithm>
  auto compute(const Algorithm& algorithm) {
    run_.start_computing();
    auto result = algorithm(context(), graph());
    run_.start_writing();
    return result;
  }

  /// The result's columns. The values must stay in place.
  template <class T>
  void add_values(const std::string& name, const Buffer<T>& values) {
    columns_.push_back({{name}, std::span<const T>(values)});
    if (!run_.wants_report()) return;
    story_.value = name;
    values_.assign(values.begin(), values.end());
  }
  void add_vertices(const std::string& name, const Buffer<graph::Id>& ids);
  /// Labels, whose `groups` are counted if anything shows them.
  void add_labels(const std::string& name, const std::string& groups,
                  const Buffer<graph::Id>& labels);

  /// For the summary and the report.
  void add_figure(const std::string& name, std::size_t count);
  void add_steps(const std::string& step, const std::string& figure, std::vector<double> figures);

  void finish(const graph::Work& work, const Figures& more = {});

 private:
  void write_report();

  Run run_;
  bool shows_figures_;
  OutputFile& output_;
  io::NamedGraph graph_;
  Buffer<graph::Id> vertices_;
  std::deque<Texts> texts_;
  std::vector<io::Column> columns_;
  std::vector<double> values_;
  Figures figures_;
  report::GraphStory story_;
};
}  // namespace whorl::cli
