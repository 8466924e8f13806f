#include "whorl/io/graph/gathered.hpp"

#include "whorl/graph/listed.hpp"
#include "whorl/io/graph/stored_graph.hpp"

namespace whorl::io {
using graph::Id;

Gathered::Gathered(Context& context, const ListShape& shape)
    : context_(context),
      is_undirected_(shape.is_undirected),
      list_(context, shape.has_values, shape.expected_rows),
      dictionary_(shape.has_text_ids ? std::make_unique<Dictionary>(context.memory()) : nullptr) {}

ListSink Gathered::edges() {
  return {[this](std::span<const Id> ends, std::span<const double> weights, std::size_t thread) {
            list_.add({reinterpret_cast<const graph::Edge*>(ends.data()), ends.size() / 2}, weights,
                      thread);
          },
          [this](std::span<const Id> ids, std::size_t thread) { list_.add_vertices(ids, thread); },
          dictionary_.get()};
}

ListSink Gathered::vertices() {
  return {[this](std::span<const Id> ids, std::span<const double>, std::size_t thread) {
            list_.add_vertices(ids, thread);
          },
          nullptr, dictionary_.get()};
}

graph::EdgeList Gathered::take_list() {
  if (dictionary_) {
    list_.listed().rename = [this](std::span<Id> ids) {
      names_ = std::make_shared<VertexNames>(
          VertexNames{std::exchange(dictionary_, {})->settle(context_, ids)});
    };
  }
  return std::move(list_);
}

NamedGraph Gathered::build(graph::BuildOptions options) {
  options.is_directed &= !is_undirected_;
  return {graph::build(context_, take_list(), options), names_};
}

GraphCounts Gathered::store(bool is_directed, OutputFile& file) {
  const auto shares =
      graph::detail::build_shares(context_, take_list(), is_directed && !is_undirected_);
  write_stored_graph(context_, file, shares, names_.get());
  return {shares.vertices, shares.edges, shares.is_directed, shares.dropped};
}
}  // namespace whorl::io
