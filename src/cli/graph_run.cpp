#include "cli/graph_run.hpp"

#include <fmt/format.h>

#include "whorl/graph/on_gpu.hpp"

namespace whorl::cli {
namespace {
io::GraphCounts counts_of(const graph::Graph& graph) {
  return {graph.vertex_count(), graph.edge_count(), graph.is_directed(), graph.dropped()};
}

io::NamedGraph read(Run& run, const GraphArguments& arguments, const GraphNeeds& needs,
                    const std::string& other_input) {
  const std::array inputs{arguments.edges, arguments.read.vertices, other_input};
  if (std::ranges::count(inputs, "-") > 1) throw UsageError("only one file can be standard input");
  for (const std::string& input : inputs) run.protect(input);
  if (!needs.has_gpu_path) graph::detail::refuse_gpu(run.context(), needs.algorithm);
  std::ignore = graph::detail::gpu_for(run.context());
  io::GraphReadOptions options = arguments.read_options();
  options.wants_weights = needs.wants_weights;
  options.build.ways = run.wants_report() ? graph::Ways::all : needs.ways;
  options.build.is_directed &= !needs.ignores_direction;
  return io::read_graph(run.context(), arguments.edges, options);
}
}  // namespace

void GraphArguments::declare_input(Options& options) {
  options.data(
      edges, "EDGES",
      "An edge list or table (plain, .gz or .zst), Matrix Market or .wg; - is standard input");
  options.group("Reading the graph");
  options.flag("--undirected", is_undirected, "An edge goes both ways");
  options.text("--vertices", "FILE", read.vertices, "Further vertices, one on each line");
  options.list("--columns", "A,B[,W]", read.table.columns,
               "The source, the target and the weight (default: the first three)");
  options.flag("--text-ids", read.has_text_ids, "Ids are text, even if they look like numbers");
  options.layout(read.table);
}

void GraphArguments::declare_ranks(Options& options) {
  options.group("Under mpirun");
  options.integer("--hub-degree", hub_degree, 0, INT32_MAX,
                  "Mirror vertices of so many edges on all ranks; 0: none (default: by the graph)");
  options.integer(
      "--group-size", group_size, 1, INT32_MAX,
      "Relay messages through groups of so many ranks; 1: direct (default: by the ranks)");
}

io::GraphReadOptions GraphArguments::read_options() const {
  io::GraphReadOptions options = read;
  options.build = {
      .is_directed = !is_undirected, .hub_degree = hub_degree, .group_size = group_size};
  return options;
}

Figures figures_of(const io::GraphCounts& counts) {
  return {{"vertices", whole(counts.vertices)},
          {"edges", whole(counts.edges)},
          {"directed", counts.is_directed},
          {"dropped_self_loops", whole(counts.dropped.loops)},
          {"dropped_repeats", whole(counts.dropped.repeats)}};
}

Figures figures_of(const graph::Graph& graph, const graph::Work& work) {
  Figures figures = figures_of(counts_of(graph));
  const std::initializer_list<std::pair<std::string, std::size_t>> counters{
      {"steps", work.steps},
      {"pull_steps", work.pulls},
      {"binned_updates", work.binned_updates},
      {"hubs", graph.layout().hubs},
      {"hub_degree", graph.layout().hub_degree},
      {"edge_messages", work.edge_messages},
      {"hub_messages", work.hub_messages},
      {"group_size", graph.layout().group_size},
      {"peers", work.traffic.peers},
      {"parcels", work.traffic.parcels},
      {"bytes", work.traffic.bytes},
      {"relayed_bytes", work.traffic.relayed_bytes},
      {"waves", work.traffic.waves},
      {"overlapped_waves", work.traffic.overlapped_waves}};
  for (const auto& [name, count] : counters)
    figures.emplace_back("engine/" + name, static_cast<std::int64_t>(count));
  return figures;
}

std::string described(const io::GraphCounts& counts) {
  std::vector<std::string> dropped;
  if (counts.dropped.loops > 0) dropped.push_back(counted(counts.dropped.loops, "self-loop"));
  if (counts.dropped.repeats > 0)
    dropped.push_back(counted(counts.dropped.repeats, "repeated edge"));
  return fmt::format(
      "{} {} and {}{}", counts.vertices, counts.vertices == 1 ? "vertex" : "vertices",
      counted(counts.edges, counts.is_directed ? "directed edge" : "undirected edge"),
      dropped.empty() ? "" : "; dropped " + in_a_list(dropped));
}

GraphRun::GraphRun(Cluster& cluster, const GraphArguments& arguments, const GraphNeeds& needs,
                   const std::string& other_input)
    : run_(cluster, arguments.common),
      shows_figures_(run_.wants_report() || !arguments.common.summary.empty()),
      output_(run_.open_table("result", arguments.common.output)),
      graph_(read(run_, arguments, needs, other_input)) {
  if (graph_.names) io::check_table_path(output_.path(), true);
  if (graph().vertex_count() == 0)
    throw InputError(Run::title_of(arguments.edges) + ": it has no edges");
  story_.title = fmt::format("{} of {}", needs.algorithm, Run::title_of(arguments.edges));
  story_.figures = {{"vertices", grouped(graph().vertex_count())},
                    {graph().is_directed() ? "directed edges" : "undirected edges",
                     grouped(graph().edge_count())}};
}

void GraphRun::add_vertices(const std::string& name, const Buffer<graph::Id>& ids) {
  if (graph_.names) {
    columns_.push_back({{name}, &texts_.emplace_back(graph_.names->texts_of(context(), ids))});
  } else {
    columns_.push_back({{name}, std::span<const graph::Id>(ids)});
  }
}

void GraphRun::add_labels(const std::string& name, const std::string& groups,
                          const Buffer<graph::Id>& labels) {
  add_vertices(name, labels);
  if (!shows_figures_) return;
  story_.group = name;
  story_.groups = graph::detail::groups_of(context(), labels);
  add_figure(groups, story_.groups.count);
}

void GraphRun::add_figure(const std::string& name, std::size_t count) {
  figures_.emplace_back(name, static_cast<std::int64_t>(count));
  story_.figures.emplace_back(name, grouped(count));
}

void GraphRun::add_steps(const std::string& step, const std::string& figure,
                         std::vector<double> figures) {
  story_.step = step;
  story_.step_figure = figure;
  story_.steps = std::move(figures);
}

void GraphRun::write_report() {
  story_.profile = graph::detail::profile_of(context(), graph(), values_);
  if (graph_.names) {
    std::vector<graph::Id> ids;
    for (const auto* entries :
         {&story_.profile.busiest, &story_.profile.highest, &story_.groups.largest}) {
      for (const auto& entry : *entries) ids.push_back(entry.id);
    }
    const Texts texts = graph_.names->texts_of(context(), ids);
    for (std::size_t at = 0; at < ids.size(); ++at) story_.names[ids[at]] = texts[at];
  }
  run_.write_report([&] { return report::graph_page(story_); });
}

void GraphRun::finish(const graph::Work& work, const Figures& more) {
  vertices_ = graph().vertices(context());
  add_vertices("vertex", vertices_);
  std::rotate(columns_.begin(), columns_.end() - 1, columns_.end());  // NOLINT(*-use-ranges)
  io::write_table(context(), output_, columns_);
  if (run_.wants_report()) write_report();
  for (const Figures& some : {more, figures_of(graph(), work)})
    figures_.insert(figures_.end(), some.begin(), some.end());
  run_.finish(figures_, described(counts_of(graph())));
}
}  // namespace whorl::cli
