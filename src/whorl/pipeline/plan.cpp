#include "whorl/pipeline/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "whorl/core/words.hpp"

namespace whorl::pipeline {
namespace {
constexpr std::size_t pairs_of_trials = 7;

Cuts lowest_of(Cuts cuts) { return cuts & ~(cuts - 1); }
}  // namespace

Topology topology_named(std::string_view text) {
  return static_cast<Topology>(
      place_among({"auto", "unified", "separate", "mixed"}, text, "topology"));
}

double StageFigures::occupancy() const {
  return lanes == 0 ? 0 : std::min(1.0, static_cast<double>(items_in) / static_cast<double>(lanes));
}

void StageFigures::add(const StageFigures& now, const StageFigures& before) {
  items_in += now.items_in - before.items_in;
  items_out += now.items_out - before.items_out;
  queued += now.queued - before.queued;
  lanes += now.lanes - before.lanes;
  seconds += now.seconds - before.seconds;
}

void Plan::start(Topology topology) {
  for (std::size_t stage = 1; stage < figures_.size(); ++stage) {
    const bool is_node = figures_[stage].gain > 0;
    const bool is_cut =
        topology == Topology::mixed ? figures_[stage].parent == 0 : topology != Topology::unified;
    if (is_node && is_cut) cuts_ |= Cuts{1} << stage;
  }
  if (topology == Topology::automatic) undecided_ = cuts_;
}

// The trials are the real work, so all that they cost is the time of the worse cuts.
void Plan::run(Range inputs, const std::function<double(Range, Cuts)>& run) {
  for (; undecided_ != 0 && inputs.size() >= trial_inputs_; inputs.begin += trial_inputs_) {
    judge(run({inputs.begin, inputs.begin + trial_inputs_},
              trials_.size() % 2 == 0 ? cuts_ : cuts_ ^ lowest_of(undecided_)));
  }
  run(inputs, cuts_);
  count_outputs();
}

// Neighbouring inputs are alike, so each pair of trials has a vote. A queue costs little and
// can save much, so it goes only if nearly all are against it.
void Plan::judge(double seconds) {
  trials_.push_back(seconds);
  if (trials_.size() < 2 * pairs_of_trials) return;
  std::size_t wins = 0;
  for (std::size_t at = 0; at < trials_.size(); at += 2)
    wins += trials_[at + 1] < trials_[at] ? 1 : 0;
  if (wins + 1 >= pairs_of_trials) cuts_ ^= lowest_of(undecided_);
  undecided_ ^= lowest_of(undecided_);
  trials_.clear();
}

void Plan::count_outputs() {
  for (StageFigures& stage : figures_) stage.items_out = 0;
  for (const StageFigures& stage : std::span(figures_).subspan(1)) {
    StageFigures& parent = figures_[stage.parent];
    parent.items_out += stage.items_in;
    if (stage.items_in > 0 && divide_up(stage.items_in, parent.items_in) > parent.gain) {
      throw UsageError(fmt::format("the node {} gave more than its gain of {} allows",
                                   shown(parent.name), parent.gain));
    }
  }
}
}  // namespace whorl::pipeline
