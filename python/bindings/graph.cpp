#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "session.hpp"
#include "whorl/graph/algorithms.hpp"
#include "whorl/io/graph/gathered.hpp"

namespace whorl::python {
namespace {
using graph::Id;
using io::NamedGraph;
using Ids = Input<Id, 1>;

template <class Work>
auto result_of(Session& session, const Work& work) {
  std::optional<std::invoke_result_t<Work, Context&>> result;
  session.run([&](Context& context) { result = work(context); });
  if (!result) throw Error("the run was stopped");
  return std::move(*result);
}

/// With `texts`, the ids are places among them.
NamedGraph make_graph(Session& session, const Ids& sources, const Ids& targets,
                      const std::optional<Input<double, 1>>& weights, const Ids& vertices,
                      const std::optional<std::vector<std::string>>& texts, bool is_directed) {
  const std::size_t edges = sources.size();
  return result_of(session, [&](Context& context) {
    io::Gathered gathered(context, {texts.has_value(), weights.has_value(), false, edges});
    const io::ListSink sink = gathered.edges();
    context.cluster().together([&] {
      if (targets.size() != edges || (weights && weights->size() != edges))
        throw InputError("there must be as many sources as targets and weights");
      std::vector<Id> known;
      for (std::size_t at = 0; texts && at < texts->size(); ++at)
        known.push_back(sink.dictionary->id_of((*texts)[at]));
      const auto id_of = [&](Id id) { return texts ? known.at(id) : id; };
      context.threads().for_ranges(edges, 8192, [&](Range some, std::size_t thread) {
        std::vector<Id> ends;
        for (std::size_t edge = some.begin; edge < some.end; ++edge)
          ends.insert(ends.end(), {id_of(sources(edge)), id_of(targets(edge))});
        sink.rows(ends,
                  weights ? std::span(weights->data() + some.begin, some.size())
                          : std::span<const double>(),
                  thread);
      });
      sink.vertices(
          texts ? std::span<const Id>(known) : std::span(vertices.data(), vertices.size()), 0);
    });
    return gathered.build({.is_directed = is_directed});
  });
}

NamedGraph read_graph(Session& session, const nb::bytes& path, const nb::bytes& vertices,
                      bool is_directed, bool wants_weights, bool has_text_ids,
                      const io::ReadOptions& table) {
  const io::GraphReadOptions options{
      {.is_directed = is_directed}, wants_weights, has_text_ids, vertices.c_str(), table};
  return result_of(session, [&, name = std::string(path.c_str())](Context& context) {
    return io::read_graph(context, name, options);
  });
}

std::vector<std::size_t> edge_columns(Session& session, const std::vector<std::string>& names,
                                      const io::ReadOptions& table, bool wants_weights) {
  return result_of(session, [&](Context& context) {
    const auto note = [&](const std::string& text) { context.observer().note(text); };
    auto [columns, weight] = io::choose_columns(
        names, names.size(), {{.options = table, .note = note}, 2, wants_weights});
    if (weight) columns.push_back(*weight);
    return columns;
  });
}

/// An array, or a list if the ids are text.
nb::object spelled(Session& session, const NamedGraph& named, Buffer<Id> ids) {
  if (!named.names) return to_array(std::move(ids));
  const Texts texts =
      result_of(session, [&](Context& context) { return named.names->texts_of(context, ids); });
  nb::list list;
  for (std::size_t at = 0; at < texts.size(); ++at)
    list.append(ids[at] < 0 ? nb::none() : nb::object(nb::str(texts[at].data(), texts[at].size())));
  return list;
}

void bind_algorithms(nb::class_<NamedGraph>& type) {
  type.def("bfs", [](const NamedGraph& named, Session& session, Id source, bool wants_parents) {
    auto search = result_of(session, [&](Context& context) {
      return graph::bfs(context, named.graph, source, wants_parents);
    });
    return nb::make_tuple(to_array(std::move(search.depths)),
                          spelled(session, named, std::move(search.parents)));
  });
  type.def("sssp", [](const NamedGraph& named, Session& session, Id source) {
    return to_array(result_of(session, [&](Context& context) {
                      return graph::sssp(context, named.graph, source);
                    }).values);
  });
  type.def("pagerank", [](const NamedGraph& named, Session& session, double damping,
                          std::size_t max_iterations, double tolerance, bool is_weighted,
                          const std::map<Id, double>& starts) {
    const graph::PageRankOptions options{damping, max_iterations, tolerance, is_weighted, starts};
    return to_array(result_of(session, [&](Context& context) {
                      return graph::pagerank(context, named.graph, options);
                    }).ranks);
  });
  type.def("wcc", [](const NamedGraph& named, Session& session) {
    return spelled(session, named, result_of(session, [&](Context& context) {
                                     return graph::wcc(context, named.graph);
                                   }).values);
  });
  type.def("cdlp", [](const NamedGraph& named, Session& session, std::size_t iterations) {
    return spelled(session, named, result_of(session, [&](Context& context) {
                                     return graph::cdlp(context, named.graph, iterations);
                                   }).values);
  });
  type.def("lcc", [](const NamedGraph& named, Session& session) {
    return to_array(result_of(session, [&](Context& context) {
                      return graph::lcc(context, named.graph);
                    }).values);
  });
  type.def("kcore", [](const NamedGraph& named, Session& session) {
    return to_array(result_of(session, [&](Context& context) {
                      return graph::kcore(context, named.graph);
                    }).values);
  });
}
}  // namespace

void bind_graph(nb::module_& module) {
  nb::class_<NamedGraph> type(module, "Graph");
  type.def_prop_ro("counts", [](const NamedGraph& named) {
    const graph::Graph& graph = named.graph;
    return nb::make_tuple(graph.vertex_count(), graph.edge_count(), graph.is_directed());
  });
  type.def("vertices", [](const NamedGraph& named, Session& session) {
    return spelled(session, named, result_of(session, [&](Context& context) {
                     return named.graph.vertices(context);
                   }));
  });
  type.def("ids_of", [](const NamedGraph& named, Session& session,
                        const std::vector<std::string>& texts, const std::string& role) {
    return result_of(session, [&](Context& context) {
      if (named.names) return named.names->ids_of(context, texts, role);
      std::vector<Id> ids;
      for (const std::string& text : texts) ids.push_back(named.id_of(context, text, role));
      return ids;
    });
  });
  bind_algorithms(type);
  module.def("make_graph", make_graph, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg().none(), nb::arg());
  module.def("read_graph", read_graph);
  module.def("edge_columns", edge_columns);
}
}  // namespace whorl::python
