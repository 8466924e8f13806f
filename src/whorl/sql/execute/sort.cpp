// A sample sort. Rows that equal a splitter have a bin of their own, which needs no sorting.
#include <numeric>

#include "whorl/core/bisect.hpp"
#include "whorl/sql/execute/execution.hpp"
#include "whorl/sql/execute/order.hpp"

namespace whorl::sql {
namespace {
constexpr std::size_t most_for_top = std::size_t{1} << 16;

Batch best_of(const Batch& rows, const OrderKeys& keys, std::size_t wanted) {
  const Buffer<std::uint32_t> order = sorted_rows(rows, keys, {});
  return rows.take({order.data(), std::min(wanted, rows.rows)});
}

/// Leaves the first `wanted` rows of each morsel.
void keep_best(Flow& flow, const OrderKeys& keys, std::size_t wanted) {
  flow.shorten_on_gpu([&] { return device::shortlist(flow.columns, keys[0], wanted); });
  flow.segment.reset();
  for (Source& source : flow.sources) {
    source.run = [=, inner = std::move(source.run)](std::size_t morsel, const Emit& emit) {
      Builder best;
      std::uint64_t worst = UINT64_MAX;
      inner(morsel, [&](const Batch& batch) {
        const auto words = leading_words(batch, keys[0]);
        Picks hopeful;
        for (std::uint32_t row = 0; row < batch.rows; ++row) {
          if (words[row] <= worst) hopeful.push_back(row);
        }
        best.append(batch, hopeful);
        if (best.rows() < 2 * wanted + 256) return true;
        const Batch kept = best_of(std::exchange(best, {}).batch(), keys, wanted);
        best.append(kept);
        worst = leading_words(kept, keys[0]).back();
        return true;
      });
      emit_all(best_of(best.batch(), keys, wanted), emit);
    };
  }
}

Batch splitters_of(Execution& execution, const StorePointer& rows, const OrderKeys& keys) {
  constexpr std::size_t samples_per_bin = 16;
  const std::size_t bins =
      std::min<std::size_t>(std::max(rows->rows() >> 17, rows->bytes() >> 23), 4096) + 1;
  if (bins == 1) return {};
  const std::size_t stride = divide_up(rows->rows(), samples_per_bin * bins);
  const auto samples = std::make_shared<Store>(rows->columns(), execution.memory());
  execution.drain(flow_of(rows), samples, [&](std::size_t place, const Execution::Pull& pull) {
    std::size_t next = place * 7919 % stride;
    pull([&](const Batch& batch) {
      Picks picks;
      for (; next < batch.rows; next += stride) picks.push_back(next);
      next -= batch.rows;
      if (!picks.empty()) samples->add(place, place, batch.take(picks));
      return true;
    });
  });
  samples->settle(execution.cluster());
  samples->broadcast(execution.cluster());
  const Batch all = best_of(samples->whole(), keys, SIZE_MAX);
  Picks picks;
  for (std::size_t at = samples_per_bin; at < all.rows; at += samples_per_bin) picks.push_back(at);
  return all.take(picks);
}

Picks bins_of(const Batch& rows, const Batch& splitters, const OrderKeys& keys) {
  Picks bins(rows.rows);
  if (splitters.rows == 0) return bins;
  const auto edges = leading_words(splitters, keys[0]);
  const auto words = leading_words(rows, keys[0]);
  for (std::size_t row = 0; row < rows.rows; ++row) {
    const auto sign = [&](std::size_t edge) {
      if (edges[edge] != words[row]) return edges[edge] < words[row] ? -1 : 1;
      return compare_rows(splitters, edge, rows, row, keys);
    };
    const std::size_t below =
        first_where({0, edges.size()}, [&](std::size_t edge) { return sign(edge) >= 0; });
    bins[row] = 2 * below + (below < edges.size() && sign(below) == 0 ? 1 : 0);
  }
  return bins;
}
}  // namespace

Flow open_sort(Execution& execution, const Node& node, const KeyFilters& filters) {
  Flow input = execution.open(node.inputs[0], filters);
  const OrderKeys keys = order_keys(node.order, input.columns);
  if (0 < node.count && node.count <= most_for_top) keep_best(input, keys, node.count);
  const StorePointer unsorted = execution.keep(input);
  const Batch splitters = splitters_of(execution, unsorted, keys);
  const StorePointer store =
      execution.partition(flow_of(unsorted), 2 * splitters.rows + 1,
                          [&](const Batch& rows) { return bins_of(rows, splitters, keys); });
  Coprocessor* const gpu = execution.coprocessor();
  const double share = gpu != nullptr
                           ? gpu->share_of_sorting(static_cast<double>(store->rows()),
                                                   static_cast<double>(splitters.rows + 1))
                           : 0;
  const auto run = [store, keys, gpu, share, &node, memory = execution.memory()](std::size_t bin,
                                                                                 const Emit& emit) {
    if (bin % 2 == 1) return void(store->read(bin, emit));
    const Batch rows = store->whole({bin, bin + 1});
    const auto on_gpu = [&](std::span<std::uint64_t> words, std::span<std::uint32_t> numbers) {
      const bool is_long = 2 * words.size() > rows.rows || words.size() > 4 * batch_rows;
      const bool is_done =
          is_long && is_in_share(bin / 2, share) && gpu->sort_pairs(words, numbers);
      gpu->count(&node, words.size(), is_done);
      return is_done;
    };
    const Buffer<std::uint32_t> places =
        sorted_rows(rows, keys, memory, gpu != nullptr ? SortPairs(on_gpu) : nullptr);
    for (std::size_t first = 0; first < rows.rows; first += batch_rows) {
      if (!emit(rows.take({&places[first], std::min(batch_rows, rows.rows - first)}))) return;
    }
  };
  return {input.columns, {by_bin(store->bins(), run)}};
}

// The waves are the same on any number of threads, and so are the errors that rows past the limit
// would raise.
Flow limited(Execution& execution, const Flow& input, std::size_t offset, std::size_t count) {
  constexpr std::size_t widest_wave = 1024;
  if (count == 0) return {input.columns};
  const std::size_t end = offset + count;
  const auto store = std::make_shared<Store>(input.columns, execution.memory());
  execution.drain(
      input, store,
      [&](std::size_t place, const Execution::Pull& pull) {
        in_runs(
            pull, batch_rows / 2, [&](const Batch& rows) { store->add(place, place, rows); }, end);
      },
      widest_wave, [&] { return execution.cluster().allreduce(store->own_rows(), Sum{}) < end; });
  store->settle(execution.cluster());

  std::vector<Store::Bin> bins;
  std::map<std::size_t, std::size_t> firsts;
  for (std::size_t first = 0; const Store::Bin& bin : store->bins()) {
    if (first < end && first + bin.rows > offset) firsts[bins.emplace_back(bin).number] = first;
    first += bin.rows;
  }
  const auto run = [=](std::size_t bin, const Emit& emit) {
    std::size_t next = firsts.at(bin);
    store->read(bin, [&](const Batch& batch) {
      const std::size_t first = std::exchange(next, next + batch.rows);
      const Range kept{std::clamp(offset, first, next), std::clamp(end, first, next)};
      return emit_all(batch.slice(kept.begin - first, kept.size()), emit) && next < end;
    });
  };
  return {input.columns, {by_bin(bins, run)}};
}
}  // namespace whorl::sql
