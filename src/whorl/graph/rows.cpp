#include "whorl/graph/rows.hpp"

#include <cstring>

namespace whorl::graph::detail {
namespace {
constexpr std::size_t work_per_task = std::size_t{1} << 16;

/// place(row, target, weight, emit) emits what becomes of an entry.
template <class Target, class Place>
Rows<Target> group_heap(const Context& context, Heap<Target>& heap, std::size_t rows,
                        const Place& place) {
  const auto runs = heap.runs();
  auto grouped = group<Target>(
      context, rows, heap.size(), heap.is_weighted(),
      [&](std::size_t lane, std::size_t lanes, const auto& emit) {
        const Range share = even_share(runs.size(), lane, lanes);
        for (const auto [entries, weights] : std::span(runs).subspan(share.begin, share.size())) {
          for (std::size_t index = 0; index < entries.size(); ++index) {
            place(entries[index].row, entries[index].target,
                  weights != nullptr ? weights[index] : 1.0, emit);
          }
        }
      });
  heap.clear();
  return grouped;
}

/// Its rows are sorted. If `keeps_own`, they go on with the table's, whose targets must be higher.
template <bool keeps_own>
Rows<Slot> transposed(const Context& context, const EdgeTable<Slot>& table) {
  return group<Slot>(context, table.offsets.size() - 1, table.targets.size() * (keeps_own ? 2 : 1),
                     !table.weights.empty(),
                     [&](std::size_t lane, std::size_t lanes, const auto& emit) {
                       // NOLINTNEXTLINE(*-copy-initialization): it stays in registers.
                       const EdgeTable<Slot> own = table;
                       const Range rows = own.share(lane, lanes);
                       for (auto row = static_cast<Slot>(rows.begin); row < rows.end; ++row) {
                         const Range edges = own.edges_of(row);
                         for (std::size_t edge = edges.begin; edge < edges.end; ++edge) {
                           emit(own.targets[edge], row, own.weight(edge));
                           if (keeps_own) emit(row, own.targets[edge], own.weight(edge));
                         }
                       }
                     });
}

/// Moves the distinct edges of some rows, which have the `edges`, to their start. Returns their
/// end.
template <class Target>
std::size_t squeeze(Rows<Target>& rows, Range some, Range edges) {
  Target* const targets = rows.targets.data();
  double* const weights = rows.weights.data();
  std::size_t kept = edges.begin;
  for (std::size_t row = some.begin, edge = kept; row < some.end; ++row) {
    const std::size_t end = row + 1 < some.end ? rows.offsets[row + 1] : edges.end;
    rows.offsets[row] = kept;
    for (Target last = ~Target{0}; edge < end; ++edge) {
      const bool is_new = targets[edge] != std::exchange(last, targets[edge]);
      if (weights != nullptr) {
        weights[kept - (is_new ? 0 : 1)] =
            is_new ? weights[edge] : std::min(weights[edge], weights[kept - 1]);
      }
      targets[kept] = last;
      kept += is_new ? 1 : 0;
    }
  }
  return kept;
}

template <class Target>
void drop_repeats(const Context& context, Rows<Target>& rows) {
  struct Part {
    Range rows;
    Range edges;
    std::size_t gap = 0;
  };
  std::vector<Part> parts(rows.view().tasks(work_per_task));
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const Range some = rows.view().share(index, parts.size());
    parts[index] = {some, {rows.offsets[some.begin], rows.offsets[some.end]}};
  }
  context.threads().for_each(parts.size(), [&](std::size_t index, std::size_t) {
    parts[index].edges.end = squeeze(rows, parts[index].rows, parts[index].edges);
  });
  std::size_t kept = 0;
  for (auto& [some, edges, gap] : parts) {
    gap = edges.begin - kept;
    const auto close_gap = [&, from = edges](auto* items) {
      std::copy(items + from.begin, items + from.end, items + kept);
    };
    if (gap > 0) close_gap(rows.targets.data());
    if (gap > 0 && !rows.weights.empty()) close_gap(rows.weights.data());
    kept += edges.size();
  }
  if (kept == rows.targets.size()) return;
  context.threads().for_each(parts.size(), [&](std::size_t index, std::size_t) {
    for (std::size_t row = parts[index].rows.begin; row < parts[index].rows.end; ++row)
      rows.offsets[row] -= parts[index].gap;
  });
  rows.offsets[rows.offsets.size() - 1] = kept;
  rows.targets.resize(kept, Memory());
  if (!rows.weights.empty()) rows.weights.resize(kept, Memory());
}

template <class Target>
void sort_rows(const Context& context, Rows<Target>& rows) {
  const EdgeTable<Target> table = rows.view();
  const std::size_t tasks = table.tasks(work_per_task);
  context.threads().for_each(tasks, [&](std::size_t task, std::size_t) {
    std::vector<std::pair<Target, double>> pairs;
    const Range some = table.share(task, tasks);
    for (auto row = static_cast<Slot>(some.begin); row < some.end; ++row) {
      const Range edges = table.edges_of(row);
      if (rows.weights.empty()) {
        std::sort(rows.targets.data() + edges.begin, rows.targets.data() + edges.end);
        continue;
      }
      pairs.clear();
      for (std::size_t edge = edges.begin; edge < edges.end; ++edge)
        pairs.emplace_back(rows.targets[edge], rows.weights[edge]);
      std::ranges::sort(pairs);
      for (std::size_t edge = edges.begin; edge < edges.end; ++edge)
        std::tie(rows.targets[edge], rows.weights[edge]) = pairs[edge - edges.begin];
    }
  });
}
}  // namespace

// Grouping by target and then by source sorts without comparing.
void build_near(const Context& context, Heap<Slot>& heap, std::size_t slots, bool is_directed,
                bool wants_in, EdgeTable<Slot>& out, EdgeTable<Slot>& in) {
  const auto place = [is_directed](Slot source, Slot target, double weight, const auto& emit) {
    const Slot row = is_directed ? target : std::max(source, target);
    if (source != target) emit(row, source ^ target ^ row, weight);
  };
  Rows<Slot> rows = transposed<false>(context, group_heap(context, heap, slots, place).view());
  drop_repeats(context, rows);
  out = std::move(rows).into_table();
  if (!is_directed) {
    in = out = transposed<true>(context, out).into_table();
  } else if (wants_in) {
    in = transposed<false>(context, out).into_table();
  }
}

template <class Target>
EdgeTable<Target> build_far(const Context& context, Heap<Target>& heap, std::size_t rows) {
  Rows<Target> grouped = group_heap(
      context, heap, rows,
      [](Slot row, Target target, double weight, const auto& emit) { emit(row, target, weight); });
  sort_rows(context, grouped);
  drop_repeats(context, grouped);
  return std::move(grouped).into_table();
}

template EdgeTable<Slot> build_far(const Context&, Heap<Slot>&, std::size_t);
template EdgeTable<Address> build_far(const Context&, Heap<Address>&, std::size_t);
}  // namespace whorl::graph::detail
