#pragma once
#include "whorl/io/graph/list_file.hpp"
#include "whorl/storage/container.hpp"

/// .wg files, which docs/formats.md describes.
namespace whorl::io {
/// Collective. `shares` are from build_shares().
void write_stored_graph(Context& context, OutputFile& file, const graph::detail::Layout& shares,
                        const VertexNames* names);

/// A mapped file. A lone rank can use it where it lies, and otherwise it is a list of edges.
class StoredGraph final : public ListFile {
 public:
  /// Collective. Throws InputError unless the file is whole and makes sense.
  StoredGraph(Context& context, Container container, bool wants_weights);

  [[nodiscard]] const graph::detail::Layout& layout() const { return layout_; }
  [[nodiscard]] VertexNames names() const;

  [[nodiscard]] ListShape shape() const override;
  void read(const ListSink& sink) override;

 private:
  [[nodiscard]] std::string_view name_of(std::size_t id) const;
  [[nodiscard]] Range own_rows(const EdgeTable<Slot>& table) const;
  void check_rows(const EdgeTable<Slot>& table) const;
  void check_vertices();

  Context& context_;
  graph::detail::Layout layout_;
  bool has_names_ = false;
  std::span<const std::size_t> name_ends_;
  std::string_view name_text_;
};
}  // namespace whorl::io
