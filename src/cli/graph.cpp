#include <fmt/format.h>

#include <cmath>

#include "cli/commands.hpp"
#include "cli/graph_run.hpp"
#include "whorl/graph/algorithms.hpp"
#include "whorl/graph/graph500.hpp"

namespace whorl::cli {
namespace {
using graph::Graph;
using graph::Ways;

struct Arguments : GraphArguments {
  std::string source;
  bool wants_parents = false;
  graph::PageRankOptions pagerank;
  std::string personalization;
  std::size_t max_iterations = 10;
  graph::Graph500Options graph500;
};

std::vector<double> frontiers_of(const graph::Work& work) {
  return {work.frontiers.begin(), work.frontiers.end()};
}

template <class T>
std::size_t count_reached(Cluster& cluster, const Buffer<T>& values) {
  const auto is_reached = [](double value) { return value >= 0 && std::isfinite(value); };
  return cluster.allreduce<std::size_t>(std::ranges::count_if(values, is_reached), Sum{});
}

void run_bfs(Cluster& cluster, const Arguments& arguments) {
  GraphRun run(cluster, arguments, {"bfs", Ways::pull, true});
  const graph::Id source = run.named().id_of(run.context(), arguments.source, "source");
  const graph::Search search = run.compute([&](Context& context, const Graph& graph) {
    return graph::bfs(context, graph, source, arguments.wants_parents);
  });
  run.add_values("depth", search.depths);
  if (arguments.wants_parents) run.add_vertices("parent", search.parents);
  run.add_figure("reached", count_reached(cluster, search.depths));
  run.add_steps("step", "frontier", frontiers_of(search.work));
  run.finish(search.work);
}

void run_sssp(Cluster& cluster, const Arguments& arguments) {
  GraphRun run(cluster, arguments, {"sssp", Ways::push, true, true});
  const graph::Id source = run.named().id_of(run.context(), arguments.source, "source");
  const auto [distances, work] = run.compute(
      [&](Context& context, const Graph& graph) { return graph::sssp(context, graph, source); });
  run.add_values("distance", distances);
  run.add_figure("reached", count_reached(cluster, distances));
  run.add_steps("step", "frontier", frontiers_of(work));
  run.finish(work);
}

void run_pagerank(Cluster& cluster, const Arguments& arguments) {
  graph::PageRankOptions options = arguments.pagerank;
  graph::check(options);
  GraphRun run(cluster, arguments, {"pagerank", Ways::pull, true, options.is_weighted},
               arguments.personalization);
  if (options.is_weighted && !run.graph().layout().is_weighted)
    run.context().observer().warning("the graph has no weights, so --weighted changes nothing");
  if (!arguments.personalization.empty()) {
    options.personalization = io::read_personalization(run.context(), arguments.personalization,
                                                       run.named(), arguments.read.table.encoding);
  }
  const graph::Ranking ranking = run.compute([&](Context& context, const Graph& graph) {
    return graph::pagerank(context, graph, options);
  });
  run.add_values("rank", ranking.ranks);
  run.add_figure("iterations", ranking.changes.size());
  run.add_steps("iteration", "L1 change", ranking.changes);
  run.finish(ranking.work, {{"converged", ranking.converged},
                            {"change", ranking.changes.empty() ? 0 : ranking.changes.back()}});
}

void run_wcc(Cluster& cluster, const Arguments& arguments) {
  GraphRun run(cluster, arguments, {"wcc", Ways::all, true});
  const auto [labels, work] = run.compute(graph::wcc);
  run.add_labels("component", "components", labels);
  run.finish(work);
}

void run_cdlp(Cluster& cluster, const Arguments& arguments) {
  GraphRun run(cluster, arguments, {"cdlp"});
  const auto [labels, work] = run.compute([&](Context& context, const Graph& graph) {
    return graph::cdlp(context, graph, arguments.max_iterations);
  });
  run.add_labels("label", "communities", labels);
  run.add_figure("iterations", work.steps);
  run.add_steps("iteration", "changed labels", frontiers_of(work));
  run.finish(work);
}

void run_lcc(Cluster& cluster, const Arguments& arguments) {
  GraphRun run(cluster, arguments, {"lcc"});
  const auto [coefficients, work] = run.compute(graph::lcc);
  run.add_values("coefficient", coefficients);
  run.finish(work);
}

void run_kcore(Cluster& cluster, const Arguments& arguments) {
  GraphRun run(cluster, arguments, {.algorithm = "kcore", .ignores_direction = true});
  const auto [cores, work] = run.compute(graph::kcore);
  run.add_values("core", cores);
  run.add_figure("degeneracy",
                 cluster.allreduce(cores.empty() ? 0 : std::ranges::max(cores), Max{}));
  run.add_steps("step", "vertices peeled", frontiers_of(work));
  run.finish(work);
}

void run_convert(Cluster& cluster, const Arguments& arguments) {
  if (!ascii_lower(arguments.common.output).ends_with(".wg"))
    throw UsageError("convert needs -o with a name that ends in .wg");
  if (arguments.common.device == "cuda") throw UsageError("convert has no GPU path");
  Run run(cluster, arguments.common);
  OutputFile& output = run.open("graph", arguments.common.output);
  run.protect(arguments.edges);
  run.protect(arguments.read.vertices);
  const io::GraphCounts counts =
      io::convert_graph(run.context(), arguments.edges, arguments.read_options(), output);
  if (counts.vertices == 0) throw InputError(Run::title_of(arguments.edges) + ": it has no edges");
  run.start_computing();
  run.start_writing();
  run.finish(figures_of(counts), described(counts));
}

void run_graph500(Cluster& cluster, const Arguments& arguments) {
  graph::Graph500Options options = arguments.graph500;
  options.seed = arguments.common.seed;
  options.hub_degree = arguments.hub_degree;
  options.group_size = arguments.group_size;
  Run run(cluster, arguments.common);
  OutputFile& output = run.open_table("searches", arguments.common.output);
  run.start_computing();
  const graph::Graph500Result result = graph::graph500(run.context(), options);
  run.start_writing();
  const auto on_root = [&](const auto& all) {
    return std::span(all).first(cluster.is_root() ? all.size() : 0);
  };
  io::write_table(run.context(), output,
                  {{{"root"}, on_root(result.roots)},
                   {{"edges"}, on_root(result.edges)},
                   {{"seconds"}, on_root(result.seconds)},
                   {{"teps"}, on_root(result.teps)}});
  if (run.wants_report()) {
    const report::GraphStory story{
        .title = fmt::format("Graph 500 at scale {}", options.scale),
        .figures = {{"harmonic mean TEPS", report::rounded(result.harmonic_mean_teps)},
                    {"vertices with an edge", grouped(result.graph.vertex_count())},
                    {"distinct edges", grouped(result.graph.edge_count())}},
        .profile = graph::detail::profile_of(run.context(), result.graph, {}),
        .steps = result.teps,
        .step = "search",
        .step_figure = "TEPS"};
    run.write_report([&] { return report::graph_page(story); });
  }
  Figures figures{{"harmonic_mean_teps", result.harmonic_mean_teps},
                  {"scale", std::int64_t{options.scale}},
                  {"edge_factor", whole(options.edge_factor)},
                  {"searches", std::ssize(result.roots)},
                  {"generation_seconds", result.generation_seconds},
                  {"construction_seconds", result.construction_seconds}};
  std::ranges::copy(figures_of(result.graph, result.work), std::back_inserter(figures));
  run.finish(figures, fmt::format("{} valid searches, at a harmonic mean of {:.3g} TEPS",
                                  result.roots.size(), result.harmonic_mean_teps));
}

using Runner = void (*)(Cluster&, const Arguments&);
using Declarer = void (*)(Options&, Arguments&);

enum class Kind : std::uint8_t { one_pass, iterative, conversion, generated };

Command command(const std::string& name, const std::string& description, Runner run, Kind kind,
                const std::string& example, Declarer declare_own = nullptr) {
  return {name, description, [=](Options& options) -> Command::Action {
            const auto arguments = std::make_shared<Arguments>();
            if (declare_own != nullptr) declare_own(options, *arguments);
            if (kind != Kind::generated) arguments->declare_input(options);
            if (kind != Kind::conversion) arguments->declare_ranks(options);
            options.common(arguments->common);
            if (kind != Kind::conversion) options.report(arguments->common);
            if (kind == Kind::iterative) options.checkpoint(arguments->common);
            options.example(fmt::format("  whorl graph {} {}", name, example));
            return [arguments, run](Cluster& cluster) { run(cluster, *arguments); };
          }};
}

void declare_source(Options& options, Arguments& arguments) {
  options.text("--source", "VERTEX", arguments.source, "Where the paths start").required();
}

void declare_bfs(Options& options, Arguments& arguments) {
  declare_source(options, arguments);
  options.flag("--parents", arguments.wants_parents,
               "Add the smallest neighbour that is one step nearer");
}

void declare_pagerank(Options& options, Arguments& arguments) {
  graph::PageRankOptions& own = arguments.pagerank;
  options.real("--damping", own.damping, 0, "The chance of following an edge (default 0.85)");
  options.count("--max-iter", own.max_iterations, 0, "Default 1000");
  options.real("--tol", own.tolerance, 0, "Stop at this L1 change (default 1e-8)");
  options.flag("--weighted", own.is_weighted, "Follow edges in proportion to their weights");
  options.text("--personalization", "FILE", arguments.personalization,
               "Start over only at these vertices: one on each line, perhaps with a weight");
}

void declare_cdlp(Options& options, Arguments& arguments) {
  options.count("--max-iter", arguments.max_iterations, 0, "Default 10");
}

void declare_graph500(Options& options, Arguments& arguments) {
  options.integer("--scale", arguments.graph500.scale, 1, "There are 2^N vertices; up to 42")
      .required();
  options.count("--edge-factor", arguments.graph500.edge_factor, 1,
                "Edges for each vertex (default 16)");
}
}  // namespace

std::vector<Command> graph_commands() {
  return {
      command("bfs", "How many edges lead from a source to each vertex; -1 if none do", run_bfs,
              Kind::one_pass, "edges.txt --source 30 -o depths.csv", declare_bfs),
      command("sssp", "The least weight of a path from a source; inf if there is none", run_sssp,
              Kind::one_pass, "roads.txt --undirected --source 1 -o distances.parquet",
              declare_source),
      command("pagerank",
              "Ranks that add up to 1. A vertex without out-edges spreads its own over all. "
              "Self-loops and repeated edges don't count",
              run_pagerank, Kind::iterative, "links.tsv.gz -o ranks.csv --report ranks.html",
              declare_pagerank),
      command("wcc", "The smallest id in each vertex's component, whatever the directions", run_wcc,
              Kind::one_pass, "edges.txt -o components.csv"),
      command("cdlp", "Communities, by passing on the commonest label", run_cdlp, Kind::iterative,
              "friends.csv --undirected --max-iter 20 -o labels.csv", declare_cdlp),
      command("lcc", "The share of the possible edges between each vertex's neighbours", run_lcc,
              Kind::one_pass, "friends.csv --undirected -o coefficients.csv"),
      command("kcore", "The highest core that each vertex is in, whatever the directions",
              run_kcore, Kind::one_pass, "edges.txt -o cores.csv"),
      command("convert", "Store a graph as a .wg file, which needs no parsing", run_convert,
              Kind::conversion, "edges.txt.gz --undirected -o edges.wg"),
      command("graph500", "Run the Graph 500 search benchmark", run_graph500, Kind::generated,
              "--scale 22 --summary run.json", declare_graph500)};
}
}  // namespace whorl::cli
