#pragma once
#include "graph/samples.hpp"

namespace whorl::test {
/// The definitions, as plainly as they can be written.
class Oracle {
 public:
  explicit Oracle(const SampleGraph& sample) {
    const std::set<Id> distinct(sample.ids.begin(), sample.ids.end());
    ids.assign(distinct.begin(), distinct.end());
    out_.resize(ids.size());
    near_.resize(ids.size());
    const auto add = [&](std::size_t from, std::size_t to, double weight) {
      double& least = out_[from].try_emplace(to, weight).first->second;
      least = std::min(least, weight);
      near_[from].insert(to);
      near_[to].insert(from);
    };
    for (std::size_t edge = 0; edge < sample.edges.size(); ++edge) {
      const std::size_t from = place_of(sample.edges[edge].source);
      const std::size_t to = place_of(sample.edges[edge].target);
      if (from != to) add(from, to, sample.weights[edge]);
      if (from != to && !sample.is_directed) add(to, from, sample.weights[edge]);
    }
  }

  [[nodiscard]] std::vector<double> distances(Id source, bool uses_weights) const {
    std::vector<double> best(ids.size(), INFINITY);
    for (std::set<std::pair<double, std::size_t>> queue{{0, place_of(source)}}; !queue.empty();) {
      const auto [distance, from] = queue.extract(queue.begin()).value();
      if (distance >= best[from]) continue;
      best[from] = distance;
      for (const auto& [to, weight] : out_[from])
        queue.emplace(distance + (uses_weights ? weight : 1), to);
    }
    return best;
  }

  [[nodiscard]] std::pair<std::vector<std::int32_t>, std::vector<Id>> search(Id source) const {
    std::vector<std::int32_t> depths;
    for (const double steps : distances(source, false))
      depths.push_back(std::isinf(steps) ? -1 : static_cast<int>(steps));
    std::vector<Id> parents(ids.size(), -1);
    parents[place_of(source)] = source;
    for_edges([&](std::size_t from, std::size_t to, double) {
      if (parents[to] < 0 && depths[from] >= 0 && depths[to] == depths[from] + 1)
        parents[to] = ids[from];
    });
    return {depths, parents};
  }

  [[nodiscard]] std::vector<long double> ranks(const graph::PageRankOptions& options) const {
    const long double even = 1.0L / ids.size();
    std::vector<long double> totals(ids.size());
    for_edges([&](std::size_t from, std::size_t, double weight) {
      totals[from] += options.is_weighted ? weight : 1;
    });
    std::vector<long double> starts(ids.size(), options.personalization.empty() ? even : 0);
    long double sum = 0;
    for (const auto& [id, value] : options.personalization) sum += value;
    for (const auto& [id, value] : options.personalization) starts[place_of(id)] = value / sum;
    std::vector<long double> ranks(ids.size(), even);
    for (std::size_t step = 0; step < options.max_iterations; ++step) {
      long double restart = 1 - options.damping;
      for (std::size_t at = 0; at < ids.size(); ++at)
        restart += totals[at] > 0 ? 0 : options.damping * ranks[at];
      std::vector<long double> next = starts;
      for (long double& rank : next) rank *= restart;
      for_edges([&](std::size_t from, std::size_t to, double weight) {
        if (totals[from] > 0)
          next[to] +=
              options.damping * ranks[from] * (options.is_weighted ? weight : 1) / totals[from];
      });
      ranks = next;
    }
    return ranks;
  }

  [[nodiscard]] std::vector<Id> components() const {
    std::vector<Id> labels = ids;
    for (std::vector<Id> before; std::exchange(before, labels) != labels;) {
      for_edges([&](std::size_t from, std::size_t to, double) {
        labels[from] = labels[to] = std::min(labels[from], labels[to]);
      });
    }
    return labels;
  }

  [[nodiscard]] std::vector<Id> communities(std::size_t steps) const {
    std::vector<Id> labels = ids;
    for (std::size_t step = 0; step < steps; ++step) {
      std::vector<std::map<Id, int>> votes(ids.size());
      for_edges([&](std::size_t from, std::size_t to, double) {
        ++votes[from][labels[to]];
        ++votes[to][labels[from]];
      });
      for (std::size_t at = 0; at < ids.size(); ++at) {
        if (!votes[at].empty())
          labels[at] = std::ranges::max_element(votes[at], {}, [](auto& count) {
                         return count.second;
                       })->first;
      }
    }
    return labels;
  }

  [[nodiscard]] std::vector<double> coefficients() const {
    std::vector<double> shares(ids.size());
    for_edges([&](std::size_t from, std::size_t to, double) {
      const auto [few, many] = std::minmax({from, to}, [&](auto one, auto other) {
        return near_[one].size() < near_[other].size();
      });
      for (const std::size_t corner : near_[few])
        shares[corner] += near_[many].contains(corner) ? 1 : 0;
    });
    for (std::size_t at = 0; at < ids.size(); ++at) {
      if (shares[at] > 0)
        shares[at] /= static_cast<double>(near_[at].size() * (near_[at].size() - 1));
    }
    return shares;
  }

  [[nodiscard]] std::vector<std::int64_t> cores() const {
    auto left = near_;
    std::set<std::pair<std::int64_t, std::size_t>> queue;
    for (std::size_t at = 0; at < ids.size(); ++at) queue.emplace(left[at].size(), at);
    std::vector<std::int64_t> cores(ids.size());
    for (std::int64_t level = 0; !queue.empty();) {
      const auto [degree, leaver] = queue.extract(queue.begin()).value();
      cores[leaver] = level = std::max(level, degree);
      for (const std::size_t other : left[leaver]) {
        queue.erase({left[other].size(), other});
        left[other].erase(leaver);
        queue.emplace(left[other].size(), other);
      }
    }
    return cores;
  }

  std::vector<Id> ids;

 private:
  [[nodiscard]] std::size_t place_of(Id id) const {
    return std::ranges::lower_bound(ids, id) - ids.begin();
  }

  template <class Visit>
  void for_edges(const Visit& visit) const {
    for (std::size_t from = 0; from < ids.size(); ++from) {
      for (const auto& [to, weight] : out_[from]) visit(from, to, weight);
    }
  }

  std::vector<std::map<std::size_t, double>> out_;
  std::vector<std::set<std::size_t>> near_;
};
}  // namespace whorl::test
