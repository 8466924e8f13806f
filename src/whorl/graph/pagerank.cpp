#include <fmt/format.h>

#include "whorl/core/hash.hpp"
#include "whorl/graph/algorithms.hpp"
#include "whorl/graph/on_gpu.hpp"
#include "whorl/graph/saved.hpp"
#include "whorl/graph/sweep.hpp"
#include "whorl/runtime/iterate.hpp"

namespace whorl::graph {
namespace {
using detail::WalkSums;

template <detail::Arithmetic arithmetic>
class OnThreads final : public detail::Walker {
 public:
  OnThreads(Context& context, const detail::WalkSetup& setup)
      : context_(context),
        foreign_hubs_(context.cluster().is_root() ? 0 : setup.graph.layout().hubs),
        sweep_(context, setup.graph),
        shares_(detail::zeroed<typename Walk::Share>(context, setup.graph.slots())),
        next_shares_(detail::zeroed<typename Walk::Share>(context, setup.graph.slots())),
        walk_{setup.per_edge.data(), setup.starts.data(), nullptr,      nullptr,
              next_shares_.data(),   setup.uses_weights,  setup.damping},
        sums_(context.threads().count()) {}

  WalkSums start_from(std::span<double> ranks) override {
    walk_.ranks = ranks.data();
    context_.threads().for_ranges(ranks.size(), 1 << 14, [&](Range slots, std::size_t thread) {
      WalkSums foreign;
      for (auto slot = static_cast<Slot>(slots.begin); slot < slots.end; ++slot)
        walk_.settle(slot, ranks[slot], slot < foreign_hubs_ ? foreign : sums_[thread]);
    });
    return end_step();
  }

  WalkSums advance(double restart) override {
    walk_.restart = restart;
    sweep_.run(walk_, [&](Slot first, std::span<const Total> totals, std::size_t thread) {
      const Walk walk = walk_;
      WalkSums sums;
      for (Slot at = 0; at < totals.size(); ++at) walk.update(first + at, totals[at], sums);
      if (first >= foreign_hubs_) sums_[thread] += sums;
    });
    return end_step();
  }

  [[nodiscard]] Work work() const override { return sweep_.work(); }

 private:
  using Walk = detail::Walk<arithmetic>;
  using Total = typename Walk::Total;

  WalkSums end_step() {
    std::swap(shares_, next_shares_);
    walk_.shares = shares_.data();
    walk_.next_shares = next_shares_.data();
    WalkSums total;
    for (WalkSums& sums : sums_) total += std::exchange(sums, {});
    return total;
  }

  Context& context_;
  std::size_t foreign_hubs_;
  detail::Sweep<Total, Sum> sweep_;
  Buffer<typename Walk::Share> shares_;
  Buffer<typename Walk::Share> next_shares_;
  Walk walk_;
  std::vector<detail::Padded<WalkSums>> sums_;
};

Buffer<double> out_weights(Context& context, const Graph& graph) {
  const detail::Layout& layout = graph.layout();
  const auto sum_of = [&](Slot slot) {
    BinnedSum sum;
    const auto add = [&](const auto& table) {
      for (std::size_t edge = table.offsets[slot]; edge < table.offsets[slot + 1]; ++edge)
        sum += table.weights[edge];
    };
    add(layout.out);
    if (layout.far_out.exists()) add(layout.far_out);
    return sum;
  };
  Buffer<double> totals = detail::zeroed<double>(context, graph.slots());
  std::vector<detail::Update<BinnedSum>> of_hubs(layout.hubs);
  detail::for_rows(context, layout.out, [&](Range slots, std::size_t) {
    for (auto slot = static_cast<Slot>(slots.begin); slot < slots.end; ++slot) {
      const BinnedSum sum = sum_of(slot);
      totals[slot] = sum.value();
      if (slot < layout.hubs) of_hubs[slot] = {slot, sum};
    }
  });
  for (const auto& [hub, sum] : detail::Post(context, graph).combine_at_hubs(of_hubs, Sum{}))
    totals[hub] = sum.value();
  context.cluster().together([&] {
    for (const Slot slot : layout.order) {
      if (totals[slot] == 0 || (totals[slot] >= 1e-280 && totals[slot] <= 1e280)) continue;
      throw InputError(
          "PageRank needs the weights of each vertex to add up to 0, or to between "
          "1e-280 and 1e280");
    }
  });
  return totals;
}

Buffer<double> shares_per_edge(Context& context, const Graph& graph, bool uses_weights) {
  const auto inverses = [&](const auto& totals) {
    return detail::tabulate(context, graph.slots(), [&](std::size_t slot) {
      return totals[slot] > 0 ? 1 / static_cast<double>(totals[slot]) : 0;
    });
  };
  return uses_weights ? inverses(out_weights(context, graph))
                      : inverses(out_degrees(context, graph));
}

Buffer<double> starts_of(Context& context, const Graph& graph, const std::map<Id, double>& given) {
  if (given.empty()) return {};
  BinnedSum sum;
  for (const auto& [id, value] : given) {
    if (!(value >= 0))
      throw InputError(fmt::format("the personalization has the value {} for {}", value, id));
    sum += value;
  }
  const double total = sum.value();
  if (!(total > 0) || std::isinf(total))
    throw InputError("the personalization's values must add up to a finite number above 0");
  Buffer<double> starts = detail::zeroed<double>(context, graph.slots());
  std::vector<std::int32_t> is_found;
  for (const auto& [id, value] : given) {
    const std::optional<Slot> slot = graph.slot_of(id);
    if (slot) starts[*slot] = value / total;
    is_found.push_back(slot ? 1 : 0);
  }
  context.cluster().allreduce_each(std::span(is_found), Max{});
  if (const auto lost = std::ranges::find(is_found, 0); lost != is_found.end()) {
    throw InputError(fmt::format("the personalization's {} is not a vertex of the graph",
                                 std::next(given.begin(), lost - is_found.begin())->first));
  }
  return starts;
}

struct Model {
  void save(StateWriter& writer) const {
    walker.fetch();
    writer.write(changes);
    ranks.save(writer);
  }
  void restore(StateReader& reader) {
    changes = reader.read<decltype(changes)>();
    ranks.restore(reader);
  }

  detail::Walker& walker;
  detail::SavedValues<double> ranks;
  std::vector<double> changes;
};

/// The ranks are by slot.
Ranking walk(Context& context, const detail::WalkSetup& setup, const PageRankOptions& options,
             bool is_wide) {
  Gpu* const gpu = detail::gpu_for(context);
  const auto walker = gpu != nullptr ? detail::walker_on_gpu(*gpu, setup, is_wide)
                                     : detail::make_walker<OnThreads>(context, setup, is_wide);
  const auto vertices = static_cast<double>(setup.graph.vertex_count());
  Model model{*walker,
              {context, setup.graph, detail::filled(context, setup.graph.slots(), 1 / vertices)}};
  std::optional<WalkSums> sums;
  const auto advance = [&](Model& current, const Progress&) {
    Cluster& cluster = context.cluster();
    if (!sums) sums = cluster.allreduce(walker->start_from(current.ranks.values), Sum{});
    const double dangling = (static_cast<double>(sums->dangling) +
                             static_cast<double>(sums->dangling_fractions) / WalkSums::fine_unit) /
                            WalkSums::unit;
    const double restart = (1 - setup.damping) + setup.damping * dangling;
    sums =
        cluster.allreduce(walker->advance(restart / (setup.is_personalized ? 1 : vertices)), Sum{});
    current.changes.push_back(static_cast<double>(sums->change) / WalkSums::unit);
    return current.changes.back() <= options.tolerance ? Verdict::stop : Verdict::go_on;
  };
  const Outcome outcome = repeat(context, model, {options.max_iterations, "pagerank"}, advance);
  walker->fetch();
  Work work = walker->work();
  work.steps = outcome.iterations;
  return {std::move(model.ranks.values), std::move(model.changes), outcome.converged,
          std::move(work)};
}

/// Each in-edge may be off by 2^-63, and an error is passed on about 1 / (1 - damping) times.
bool holds_nine_digits(Context& context, const Graph& graph, const Buffer<double>& ranks,
                       double damping) {
  const Buffer<std::int64_t> degrees = in_degrees(context, graph);
  const double edges_per_rank = 1e-9 * (1 - damping) * 0x1p63;
  std::atomic<int> holds = 1;
  detail::for_all(context, ranks.size(), [&](std::size_t slot) {
    if (static_cast<double>(degrees[slot]) > edges_per_rank * ranks[slot]) holds = 0;
  });
  return context.cluster().allreduce(holds.load(), Min{}) == 1;
}

void identify(Context& context, const Graph& graph, const PageRankOptions& options) {
  const Bytes starts = to_bytes(options.personalization);
  context.checkpoint().identify(
      {{"the analysis", "pagerank"},
       {"the graph", detail::fingerprint(context, graph, options.is_weighted)},
       {"the damping", fmt::format("{}", options.damping)},
       {"the tolerance", fmt::format("{}", options.tolerance)},
       {"the limit of iterations", std::to_string(options.max_iterations)},
       {"the use of weights", options.is_weighted ? "yes" : "no"},
       {"the personalization", fmt::format("{:016x}", hash_of(starts))}},
      true);
}
}  // namespace

void check(const PageRankOptions& options) {
  if (!(options.damping >= 0) || options.damping > 1)
    throw UsageError("the damping factor must be from 0 to 1");
  if (!(options.tolerance >= 0)) throw UsageError("the tolerance must be 0 or more");
}

Ranking pagerank(Context& context, const Graph& graph, const PageRankOptions& options) {
  check(options);
  detail::require_in_edges(graph, false);
  if (context.checkpoint().is_on()) identify(context, graph, options);
  const bool uses_weights = options.is_weighted && graph.layout().is_weighted;
  const Buffer<double> per_edge = shares_per_edge(context, graph, uses_weights);
  const Buffer<double> starts = starts_of(context, graph, options.personalization);
  const detail::WalkSetup setup{
      graph, per_edge, starts, !options.personalization.empty(), uses_weights, options.damping};
  const bool is_wide = setup.is_personalized || static_cast<double>(graph.edge_count()) >
                                                    1e-9 * (1 - options.damping) * 0x1p62;
  Ranking ranking = walk(context, setup, options, is_wide);
  if (!is_wide && !holds_nine_digits(context, graph, ranking.ranks, options.damping))
    ranking = walk(context, setup, options, true);
  if (!ranking.converged && options.tolerance > 0 && !ranking.changes.empty()) {
    context.observer().warning(fmt::format(
        "PageRank stopped at the limit of {} iterations, with a change of {:.3g} that is above the "
        "tolerance of {}",
        options.max_iterations, ranking.changes.back(), options.tolerance));
  }
  ranking.ranks = graph.in_id_order(context, std::move(ranking.ranks));
  return ranking;
}
}  // namespace whorl::graph
