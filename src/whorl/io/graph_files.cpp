#include "whorl/io/graph_files.hpp"

#include <fmt/format.h>

#include "whorl/io/file_format.hpp"
#include "whorl/io/graph/gathered.hpp"
#include "whorl/io/graph/stored_graph.hpp"

namespace whorl::io {
namespace {
using graph::Id;

/// A file of any format, whose notes and faults start with its name.
class OpenList {
 public:
  OpenList(Context& context, const std::string& path, ListRequest request)
      : name_(path == "-" ? "standard input" : path), request_(std::move(request)) {
    request_.note = [&context, this](const std::string& note) {
      context.observer().note(name_ + ": " + note);
    };
    named([&] { open(context, path); });
  }

  [[nodiscard]] ListShape shape() const { return list_->shape(); }
  [[nodiscard]] const StoredGraph* stored() const {
    return dynamic_cast<StoredGraph*>(list_.get());
  }
  void read(const ListSink& sink) {
    named([&] { list_->read(sink); });
  }

 private:
  void named(const std::function<void()>& work) const try {
    work();
  } catch (const InputError& error) {
    throw InputError(name_ + ": " + error.what());
  }

  void open(Context& context, const std::string& path) {
    Cluster& cluster = context.cluster();
    bool is_pipe = InputFile::is_pipe(path) || path == "-";
    cluster.broadcast(is_pipe);
    cluster.together([&] {
      if (cluster.is_root() || !is_pipe)
        file_.emplace(path, [&] { return context.is_asked_to_stop(); });
    });
    std::string signature(file_ ? file_->signature() : "");
    bool is_shared = file_ && file_->is_seekable() && (!is_pipe || cluster.size() == 1);
    cluster.broadcast(signature);
    cluster.broadcast(is_shared);
    const bool is_stored = signature.starts_with("\x89WHORL");
    if (!is_stored && format_of_signature(signature).is_text()) {
      list_ = open_text_list(context, file_ ? &*file_ : nullptr, is_shared, request_);
    } else if (!is_shared || !file_ || (is_stored && is_pipe)) {
      throw InputError("only text can come through a pipe; name the file");
    } else if (is_stored) {
      if (request_.ids != 2) throw InputError("it is not a list of vertices");
      std::optional<Container> container;
      cluster.together([&] { container = Container::open(path, {}, cluster.is_root()); });
      // NOLINTNEXTLINE(*-optional-access): together() has set it, or thrown.
      list_ = std::make_unique<StoredGraph>(context, std::move(container).value(),
                                            request_.wants_values);
      refuse_choices(request_, list_->shape().has_text_ids);
    } else {
      list_ = open_typed_list(context, *file_, request_);
    }
  }

  std::string name_;
  ListRequest request_;
  std::optional<InputFile> file_;
  std::unique_ptr<ListFile> list_;
};

ListRequest request_for_edges(const GraphReadOptions& options) {
  return {{options.table},
          2,
          options.wants_weights,
          options.has_text_ids ? std::optional(true) : std::nullopt};
}

ListRequest request_for_vertices(const std::string& encoding, bool wants_values,
                                 bool has_text_ids) {
  return {{.options = {.encoding = encoding}, .is_companion = true}, 1, wants_values, has_text_ids};
}

void gather(Context& context, OpenList& edges, const GraphReadOptions& options,
            Gathered& gathered) {
  if (!options.vertices.empty()) {
    OpenList(context, options.vertices,
             request_for_vertices(options.table.encoding, false, edges.shape().has_text_ids))
        .read(gathered.vertices());
  }
  edges.read(gathered.edges());
}
}  // namespace

Id NamedGraph::id_of(Context& context, const std::string& text, std::string_view role) const {
  if (names) return names->ids_of(context, {&text, 1}, role).front();
  try {
    return parse_id(trimmed(text));
  } catch (const InputError&) {
    throw InputError(fmt::format(
        "the {} {} is not a vertex of the graph, whose ids are whole numbers", role, shown(text)));
  }
}

NamedGraph read_graph(Context& context, const std::string& path, const GraphReadOptions& options) {
  OpenList edges(context, path, request_for_edges(options));
  if (const StoredGraph* stored = edges.stored();
      stored != nullptr && context.cluster().size() == 1 && options.vertices.empty() &&
      (options.build.is_directed || !stored->layout().is_directed)) {
    return {graph::Graph(stored->layout()), stored->shape().has_text_ids
                                                ? std::make_shared<VertexNames>(stored->names())
                                                : nullptr};
  }
  Gathered gathered(context, edges.shape());
  gather(context, edges, options, gathered);
  return gathered.build(options.build);
}

GraphCounts convert_graph(Context& context, const std::string& path,
                          const GraphReadOptions& options, OutputFile& file) {
  OpenList edges(context, path, request_for_edges(options));
  Gathered gathered(context, edges.shape());
  gather(context, edges, options, gathered);
  return gathered.store(options.build.is_directed, file);
}

std::map<Id, double> read_personalization(Context& context, const std::string& path,
                                          const NamedGraph& graph, const std::string& encoding) {
  Dictionary dictionary(context.memory());
  ListRows all;
  std::mutex mutex;
  const auto take = [&](std::span<const Id> ids, std::span<const double> values, std::size_t) {
    const std::scoped_lock lock(mutex);
    all.ids.insert(all.ids.end(), ids.begin(), ids.end());
    all.values.insert(all.values.end(), values.begin(), values.end());
    all.values.resize(all.ids.size(), 1);
  };
  OpenList(context, path, request_for_vertices(encoding, true, graph.names != nullptr))
      .read({take, nullptr, graph.names ? &dictionary : nullptr});
  std::vector<std::string> texts;
  for (const Id id : all.ids)
    texts.push_back(graph.names ? std::string(dictionary.text_of(id)) : std::to_string(id));
  Cluster& cluster = context.cluster();
  texts = cluster.concatenate(texts);
  const std::vector<double> values = cluster.concatenate(all.values);
  const std::vector<Id> ids = graph.names ? graph.names->ids_of(context, texts, "personalization's")
                                          : cluster.concatenate(all.ids);
  if (ids.empty()) throw InputError(path + ": it names no vertex");
  std::map<Id, double> starts;
  for (std::size_t at = 0; at < ids.size(); ++at) {
    if (!starts.emplace(ids[at], values[at]).second)
      throw InputError(fmt::format("{}: it has the vertex {} twice", path, shown(texts[at])));
  }
  return starts;
}
}  // namespace whorl::io
