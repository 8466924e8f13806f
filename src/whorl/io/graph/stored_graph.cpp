#include "whorl/io/graph/stored_graph.hpp"

#include <atomic>
#include <cmath>

namespace whorl::io {
namespace {
using graph::Id;
using graph::detail::Layout;

constexpr std::uint64_t graph_version = 1;

struct Facts {
  std::uint64_t version = graph_version;
  std::uint64_t vertices = 0;
  std::uint64_t edges = 0;
  std::uint64_t is_directed = 0;
  std::uint64_t is_weighted = 0;
  std::uint64_t has_names = 0;
};

void require(bool is_sound) {
  if (!is_sound) throw InputError("the graph in it is damaged");
}

template <class T>
std::span<const T> array_in(const Container& container, const std::string& name, std::size_t size) {
  const auto bytes = container.section(name);
  require(bytes.size() % sizeof(T) == 0 && bytes.size() / sizeof(T) == size &&
          reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(T) == 0);
  return {reinterpret_cast<const T*>(bytes.data()), size};
}

/// The ends of all ranks' runs, after a 0. `ends` are this rank's, after a 0 of their own.
void add_offsets(Context& context, ContainerWriter& writer, std::string_view name,
                 std::span<const std::size_t> ends) {
  const std::size_t before = context.cluster().place(ends.back()).first;
  if (!context.cluster().is_root()) ends = ends.subspan(1);
  const auto moved = graph::detail::tabulate(context, ends.size(),
                                             [&](std::size_t at) { return before + ends[at]; });
  writer.add_shares(name, std::as_bytes(std::span(moved.data(), moved.size())));
}
}  // namespace

// Names of eight letters, and wide items first, keep every array aligned.
void write_stored_graph(Context& context, OutputFile& file, const Layout& shares,
                        const VertexNames* names) {
  ContainerWriter writer(context.cluster(), file);
  writer.add("wg-facts", to_bytes(Facts{graph_version, shares.vertices, shares.edges,
                                        shares.is_directed, shares.is_weighted, names != nullptr}));
  writer.add_shares("vertexid", std::as_bytes(shares.ids));
  add_offsets(context, writer, "outstart", shares.out.offsets);
  if (shares.is_weighted) writer.add_shares("outvalue", std::as_bytes(shares.out.weights));
  if (shares.is_directed) {
    add_offsets(context, writer, "in-start", shares.in.offsets);
    if (shares.is_weighted) writer.add_shares("in-value", std::as_bytes(shares.in.weights));
  }
  std::string letters;
  if (names != nullptr) {
    std::vector<std::size_t> ends{0};
    for (std::size_t at = 0; at < names->own.size(); ++at)
      ends.push_back(letters.append(names->own[at]).size());
    add_offsets(context, writer, "name-end", ends);
  }
  writer.add_shares("id-order", std::as_bytes(shares.order));
  writer.add_shares("outedges", std::as_bytes(shares.out.targets));
  if (shares.is_directed) writer.add_shares("in-edges", std::as_bytes(shares.in.targets));
  if (names != nullptr) writer.add_shares("nametext", std::as_bytes(std::span(letters)));
  writer.finish();
}

StoredGraph::StoredGraph(Context& context, Container container, bool wants_weights)
    : context_(context) {
  const auto file = std::make_shared<const Container>(std::move(container));
  context.cluster().together([&] {
    if (!file->has("wg-facts")) throw InputError("it is a file of Whorl's, but not a graph");
    if (file->section("wg-facts").size() >= 8 &&
        from_bytes<std::uint64_t>(file->section("wg-facts")) > graph_version)
      throw NewerFormatError("a later version of Whorl wrote this graph");
    const Facts facts = array_in<Facts>(*file, "wg-facts", 1).front();
    require(facts.vertices <= std::size_t{1} << 31 && facts.edges >> 62 == 0);
    layout_ = {.vertices = facts.vertices,
               .edges = facts.edges,
               .is_directed = facts.is_directed != 0,
               .is_weighted = facts.is_weighted != 0 && wants_weights,
               .ids = array_in<Id>(*file, "vertexid", facts.vertices),
               .order = array_in<Slot>(*file, "id-order", facts.vertices),
               .storage = file};
    const auto table = [&](const std::string& way) {
      const std::size_t edges = facts.edges * (layout_.is_directed ? 1 : 2);
      EdgeTable<Slot> rows{array_in<std::size_t>(*file, way + "start", facts.vertices + 1),
                           array_in<Slot>(*file, way + "edges", edges),
                           {},
                           file};
      if (layout_.is_weighted) rows.weights = array_in<double>(*file, way + "value", edges);
      check_rows(rows);
      return rows;
    };
    layout_.out = table("out");
    layout_.in = layout_.is_directed && context.cluster().size() == 1 ? table("in-") : layout_.out;
    has_names_ = facts.has_names != 0;
    if (has_names_) {
      name_ends_ = array_in<std::size_t>(*file, "name-end", facts.vertices + 1);
      name_text_ = file->text("nametext");
      require(std::ranges::is_sorted(name_ends_) && name_ends_.back() == name_text_.size());
    }
    check_vertices();
  });
}

Range StoredGraph::own_rows(const EdgeTable<Slot>& table) const {
  return table.share(context_.cluster().rank(), context_.cluster().size());
}

void StoredGraph::check_rows(const EdgeTable<Slot>& table) const {
  require(table.offsets.front() == 0 && table.offsets.back() == table.targets.size());
  const Range own = own_rows(table);
  require(own.begin <= own.end);
  context_.threads().for_ranges(own.size(), 1024, [&](Range some, std::size_t) {
    bool is_sound = true;
    for (auto row = static_cast<Slot>(own.begin + some.begin); row < own.begin + some.end; ++row) {
      const Range edges = table.edges_of(row);
      require(edges.begin <= edges.end && edges.end <= table.targets.size());
      std::size_t least = 0;
      for (const Slot target : table.row(row)) {
        is_sound &= (target >= least) & (target != row);
        least = std::size_t{target} + 1;
      }
      is_sound &= least <= layout_.vertices;
      for (std::size_t edge = edges.begin; edge < edges.end && !table.weights.empty(); ++edge)
        is_sound &= table.weights[edge] >= 0 && !std::signbit(table.weights[edge]);
    }
    require(is_sound);
  });
}

void StoredGraph::check_vertices() {
  const Range own =
      even_share(layout_.vertices, context_.cluster().rank(), context_.cluster().size());
  const auto id_at = [&](std::size_t place) {
    require(layout_.order[place] < layout_.vertices);
    return layout_.ids[layout_.order[place]];
  };
  std::atomic<bool> is_in_id_order = true;
  context_.threads().for_ranges(own.size(), 1 << 14, [&](Range some, std::size_t) {
    bool is_in_place = true;
    for (std::size_t place = own.begin + some.begin; place < own.begin + some.end; ++place) {
      require(id_at(place) > (place == 0 ? -1 : id_at(place - 1)));
      require(!has_names_ || std::cmp_equal(id_at(place), place));
      is_in_place &= layout_.order[place] == place;
    }
    if (!is_in_place) is_in_id_order = false;
  });
  layout_.is_in_id_order = is_in_id_order;
}

std::string_view StoredGraph::name_of(std::size_t id) const {
  return name_text_.substr(name_ends_[id], name_ends_[id + 1] - name_ends_[id]);
}

VertexNames StoredGraph::names() const {
  VertexNames names;
  for (std::size_t id = 0; id < layout_.vertices; ++id)
    names.own.push_back(name_of(id), context_.memory());
  return names;
}

ListShape StoredGraph::shape() const {
  return {has_names_, layout_.is_weighted, !layout_.is_directed,
          layout_.edges / context_.cluster().size()};
}

void StoredGraph::read(const ListSink& sink) {
  const EdgeTable<Slot>& out = layout_.out;
  const auto id_of = [&](Slot slot) {
    return has_names_ ? sink.dictionary->id_of(name_of(layout_.ids[slot])) : layout_.ids[slot];
  };
  const Range own = own_rows(out);
  context_.cluster().together([&] {
    context_.threads().for_ranges(own.size(), 256, [&](Range some, std::size_t thread) {
      std::vector<Id> vertices;
      ListRows rows;
      for (auto row = static_cast<Slot>(own.begin + some.begin); row < own.begin + some.end;
           ++row) {
        vertices.push_back(id_of(row));
        for (std::size_t edge = out.offsets[row]; edge < out.offsets[row + 1]; ++edge) {
          // Each end has about half of the edges, so the ranks do too.
          const Slot target = out.targets[edge];
          if (!layout_.is_directed && (target < row) == ((target ^ row) % 2 == 0)) continue;
          rows.ids.insert(rows.ids.end(), {vertices.back(), id_of(target)});
          if (layout_.is_weighted) rows.values.push_back(out.weights[edge]);
        }
        if (rows.ids.size() < 1 << 14 && row + 1 < own.begin + some.end) continue;
        sink.rows(rows.ids, rows.values, thread);
        rows = {};
      }
      sink.vertices(vertices, thread);
    });
  });
}
}  // namespace whorl::io
