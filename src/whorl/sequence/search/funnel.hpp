#pragma once
#include <array>

#include "whorl/sequence/search/search.hpp"

namespace whorl::search {
/// Adds the time that it lives.
class Timed {
 public:
  explicit Timed(double& seconds) : seconds_(seconds) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() { seconds_ += pipeline::detail::seconds_since(start_); }

 private:
  double& seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// The figures of all stages, in a form that adds up and travels.
struct Funnel {
  static constexpr std::size_t gapped = 4;
  static constexpr std::size_t traceback = 5;

  struct Stage {
    std::uint64_t items_in = 0;
    std::uint64_t items_out = 0;
    std::uint64_t queued = 0;
    std::uint64_t lanes = 0;
    double seconds = 0;

    void add(const Stage& more, const Stage& less) {
      items_in += more.items_in - less.items_in;
      items_out += more.items_out - less.items_out;
      queued += more.queued - less.queued;
      lanes += more.lanes - less.lanes;
      seconds += more.seconds - less.seconds;
    }
  };

  [[nodiscard]] static Funnel of(const pipeline::Plan& plan) {
    Funnel funnel{.cuts = plan.cuts()};
    for (std::size_t stage = 0; stage < gapped; ++stage) {
      const pipeline::StageFigures& own = plan.figures()[stage];
      funnel.stages[stage] = {own.items_in, own.items_out, own.queued, own.lanes, own.seconds};
    }
    return funnel;
  }
  void add(const Funnel& more, const Funnel& less) {
    for (std::size_t stage = 0; stage < stages.size(); ++stage)
      stages[stage].add(more.stages[stage], less.stages[stage]);
    if (more.stages[0].items_in > 0) cuts = more.cuts;
  }
  template <class Graph>
  void describe(const Graph& graph, Summary& summary) const {
    summary.stages = pipeline::Plan(graph, pipeline::Topology::unified, 1).figures();
    summary.stages.back() = {"gapped extension", gapped - 1, 1};
    summary.stages.push_back({"traceback", gapped, 1});
    for (std::size_t stage = 0; stage < summary.stages.size(); ++stage) {
      pipeline::StageFigures& figures = summary.stages[stage];
      const Stage& own = stages.at(stage);
      figures = {figures.name,  figures.parent, figures.gain, own.items_in,
                 own.items_out, own.queued,     own.lanes,    own.seconds};
    }
    summary.cuts = cuts;
  }
  /// The last two stages take what the one before gave, one at a time.
  void join_last_stages() {
    for (const std::size_t stage : {gapped, traceback})
      stages[stage].items_in = stages[stage].lanes = stages[stage - 1].items_out;
  }

  std::array<Stage, 6> stages{};
  pipeline::Cuts cuts = 0;
};
}  // namespace whorl::search
