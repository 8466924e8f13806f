#include <cstdlib>

#include "whorl/graph/algorithms.hpp"
#include "whorl/io/graph/line_parser.hpp"
#include "whorl/io/graph/stored_graph.hpp"

namespace {
using namespace whorl;

void parse_text(std::string text) {
  const std::size_t size = text.size();
  const io::ListRequest request{{}, 1 + size % 2, size % 3 > 0};
  const io::LineLayout layout = io::detect_layout(text, request);
  text.append(1 + io::LineParser::padding, '\n');
  io::Dictionary dictionary({});
  io::LineParser parser(layout, request, &dictionary);
  if (parser.parse(std::string_view(text).substr(0, size).substr(layout.body.offset))) return;
  const auto& [ids, values] = parser.rows();
  if (ids.size() % request.ids != 0 ||
      values.size() != (layout.shape.has_values ? ids.size() / request.ids : 0) ||
      std::ranges::any_of(ids, [](graph::Id id) { return id < 0; }))
    std::abort();
}

/// The checksum is skipped, as no change would get past it.
void open_stored(std::span<const std::byte> bytes) {
  static Cluster alone;
  static Context context(alone, {.threads = 1});
  Buffer<std::byte> copy(bytes.size());
  std::ranges::copy(bytes, copy.begin());
  const io::StoredGraph stored(context, Container(std::move(copy), {}, false), true);
  const graph::Graph graph(stored.layout());
  if (stored.shape().has_text_ids) std::ignore = stored.names();
  if (graph.vertex_count() == 0) return;
  std::ignore = graph::sssp(context, graph, graph.id_of(0));
  std::ignore = graph::wcc(context, graph);
  std::ignore = graph::lcc(context, graph);
  std::ignore = graph::kcore(context, graph);
}
}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  if (size > 0 && data[0] == 0x89) {
    open_stored(std::as_bytes(std::span(data, size)));
  } else {
    parse_text({data, data + size});
  }
  return 0;
} catch (const InputError&) {
  return 0;
}
