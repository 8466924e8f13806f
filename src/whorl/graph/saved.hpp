#pragma once
#include "whorl/graph/post.hpp"

/// What checkpoints hold of a graph's run. None of it depends on the slots.
namespace whorl::graph::detail {
/// Collective. The vertices and edges, and perhaps the weights.
[[nodiscard]] std::string fingerprint(Context& context, const Graph& graph, bool uses_weights);

/// A value for each slot, which is stored in the order of ids.
template <class T>
class SavedValues {
 public:
  SavedValues(Context& context, const Graph& graph, Buffer<T> first_values)
      : values(std::move(first_values)), context_(context), layout_(graph.layout()) {}

  void save(StateWriter& writer) const {
    stored_ = tabulate(context_, layout_.order.size(),
                       [&](std::size_t place) { return values[layout_.order[place]]; });
    writer.rows = std::as_bytes(std::span(stored_.data(), stored_.size()));
  }

  void restore(StateReader& reader) {
    Cluster& cluster = context_.cluster();
    stored_ = zeroed<T>(context_, layout_.order.size());
    reader.fetch_rows(cluster.place(stored_.size()).first * sizeof(T),
                      std::as_writable_bytes(std::span(stored_.data(), stored_.size())));
    std::vector<Update<T>> hubs;
    for (std::size_t place = 0; place < stored_.size(); ++place) {
      const Slot slot = layout_.order[place];
      values[slot] = stored_[place];
      if (slot < layout_.hubs) hubs.push_back({slot, values[slot]});
    }
    for (const auto& [hub, value] : cluster.concatenate(hubs)) values[hub] = value;
  }

  Buffer<T> values;

 private:
  Context& context_;
  const Layout& layout_;
  mutable Buffer<T> stored_;
};
}  // namespace whorl::graph::detail
