#pragma once
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "whorl/core/error.hpp"
#include "whorl/core/range.hpp"
#include "whorl/pipeline/graph.hpp"

namespace whorl::pipeline {
/// Where queues stand. Results never depend on it.
enum class Topology : std::uint8_t {
  automatic,  ///< Where the first inputs show that they pay.
  unified,    ///< Nowhere: a stage calls the next.
  separate,   ///< Before every node.
  mixed,      ///< Only after the first node.
};

/// From "auto", "unified", "separate" or "mixed". Throws UsageError.
[[nodiscard]] Topology topology_named(std::string_view text);

/// Bit n says that node n has a queue before it.
using Cuts = std::uint64_t;

/// What a node, or a sink, has done so far.
struct StageFigures {
  std::string name;  ///< Empty for a sink.
  std::size_t parent = 0;
  std::size_t gain = 0;
  std::uint64_t items_in = 0;
  std::uint64_t items_out = 0;  ///< On all its channels.
  std::uint64_t queued = 0;     ///< Of its items, those that waited in its queue.
  std::uint64_t lanes = 0;      ///< Of all the runs that it was a part of.
  double seconds = 0;           ///< A stage without a queue counts toward the one that calls it.

  /// The share of those lanes that had an item for it, or 1 if some had several.
  [[nodiscard]] double occupancy() const;
  /// Adds what a stage has done between two times.
  void add(const StageFigures& now, const StageFigures& before);
};

/// A graph's cuts and figures, for either device.
class Plan {
 public:
  /// To choose the cuts, it times `trial_inputs` at a time.
  template <class Graph>
  Plan(const Graph& graph, Topology topology, std::size_t trial_inputs)
      : trial_inputs_(trial_inputs) {
    describe(graph, 0);
    start(topology);
  }

  /// Calls run(part, cuts) for all the `inputs` in order. That must leave the queues empty, and
  /// returns its seconds.
  void run(Range inputs, const std::function<double(Range, Cuts)>& run);

  /// The best so far.
  [[nodiscard]] Cuts cuts() const { return cuts_; }
  /// By number.
  [[nodiscard]] std::vector<StageFigures>& figures() { return figures_; }
  [[nodiscard]] const std::vector<StageFigures>& figures() const { return figures_; }

 private:
  template <class Graph>
  void describe(const Graph& graph, std::size_t parent) {
    const std::size_t own = figures_.size();
    figures_.push_back({.parent = parent});
    if constexpr (!detail::IsSink<Graph>) {
      figures_[own] = {graph.name, parent, graph.module.gain};
      detail::for_children<Graph>(graph.children,
                                  [&](const auto& child, std::size_t) { describe(child, own); });
    }
  }
  void start(Topology topology);
  void judge(double seconds);
  void count_outputs();

  std::size_t trial_inputs_;
  std::vector<StageFigures> figures_;
  Cuts cuts_ = 0;
  Cuts undecided_ = 0;
  std::vector<double> trials_;  // In turn with the best cuts, and with one of them changed.
};

namespace detail {
[[nodiscard]] inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Adds the time that it lives to a stage, and takes it from the stage that was running.
class Stopwatch {
 public:
  Stopwatch(StageFigures& stage, StageFigures*& running)
      : stage_(stage), running_(running), outer_(std::exchange(running, &stage)) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() {
    const double seconds = seconds_since(start_);
    stage_.seconds += seconds;
    if (outer_ != nullptr) outer_->seconds -= seconds;
    running_ = outer_;
  }

 private:
  StageFigures& stage_;
  StageFigures*& running_;
  StageFigures* outer_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Where a stage stands in its pipeline.
struct Place {
  StageFigures* figures = nullptr;  ///< Its own, then those of its descendants.
  StageFigures** running = nullptr;

  [[nodiscard]] Place operator+(std::size_t offset) const { return {figures + offset, running}; }
};
}  // namespace detail
}  // namespace whorl::pipeline
