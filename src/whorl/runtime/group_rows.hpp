#pragma once
#include <mutex>

#include "whorl/cluster/mail.hpp"
#include "whorl/core/sparse_rows.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl {
/// Calls body(rows, thread) for runs of rows that have about so many `entries`.
template <class Entry, class Body>
void for_runs_of(const Threads& threads, const SparseRows<Entry>& rows, std::size_t entries,
                 const Body& body) {
  const std::vector<std::size_t> edges = rows.cut(entries);
  threads.for_each(edges.size() - 1, [&](std::size_t run, std::size_t thread) {
    body(Range{edges[run], edges[run + 1]}, thread);
  });
}

namespace detail {
template <class Entry, class Produce, class Less>
SparseRows<Entry> group_own_rows(Context& context, Range own, std::size_t sources,
                                 const Produce& produce, const Less& less) {
  const auto produce_all = [&](const auto& emit) {
    context.memory().for_runs(sources, [&](Range run) {
      for (std::size_t source = run.begin; source < run.end; ++source) produce(source, emit);
    });
  };
  Buffer<std::size_t> next(own.size(), context.memory());
  produce_all([&](std::size_t row, const Entry&) { ++next[row - own.begin]; });
  SparseRows<Entry> grouped(context.memory());
  for (std::size_t row = 0; row < own.size(); ++row)
    grouped.add_row(std::exchange(next[row], grouped.entries().size()));
  const std::span<Entry> entries = grouped.entries();
  produce_all(
      [&](std::size_t row, const Entry& entry) { entries[next[row - own.begin]++] = entry; });
  for_runs_of(context.threads(), grouped, 1 << 15, [&](Range rows, std::size_t) {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      if (!std::ranges::is_sorted(grouped.row(row), less))
        std::ranges::sort(grouped.row(row), less);
    }
  });
  return grouped;
}
}  // namespace detail

/// Collective. Sorts entries into numbered rows, of which this rank gets those in `own`; the ranks'
/// runs follow one another. produce(source, emit) calls emit(row, entry) for each entry of one of
/// this rank's `sources`, and may be called twice and on any thread. Each row is sorted by `less`.
template <class Entry, class Produce, class Less = std::less<>>
[[nodiscard]] SparseRows<Entry> group_rows(Context& context, Range own, std::size_t sources,
                                           const Produce& produce, const Less& less = {}) {
  Cluster& cluster = context.cluster();
  if (cluster.size() == 1)
    return detail::group_own_rows<Entry>(context, own, sources, produce, less);
  struct Placed {
    std::size_t row;
    Entry entry;
  };
  const std::vector<std::size_t> ends = cluster.allgather(own.end);
  const std::size_t tasks = std::min(sources, 1024 + sources / 8192);
  List<Placed> arrived(context.memory());
  std::mutex mutex;
  Mail(cluster, context.threads(), Mail::usual_group_size(cluster))
      .deliver<Placed>(
          tasks,
          [&](std::size_t task, Mail::Outbox<Placed>& outbox) {
            const Range run = even_share(sources, task, tasks);
            for (std::size_t source = run.begin; source < run.end; ++source) {
              produce(source, [&](std::size_t row, const Entry& entry) {
                outbox.post(std::ranges::upper_bound(ends, row) - ends.begin(), {row, entry});
              });
            }
          },
          [&](std::span<const Placed> items, std::size_t) {
            const std::scoped_lock lock(mutex);
            arrived.append(items);
          });
  return detail::group_own_rows<Entry>(
      context, own, arrived.size(),
      [&](std::size_t index, const auto& emit) { emit(arrived[index].row, arrived[index].entry); },
      less);
}

/// Collective. The run `own` of all ranks' rows, each sorted.
template <class Entry>
[[nodiscard]] SparseRows<Entry> share_anew(Context& context, const SparseRows<Entry>& rows,
                                           Range own) {
  const std::size_t first = context.cluster().place(rows.rows()).first;
  return group_rows<Entry>(context, own, rows.rows(), [&](std::size_t row, const auto& emit) {
    for (const Entry& entry : rows.row(row)) emit(first + row, entry);
  });
}
}  // namespace whorl
