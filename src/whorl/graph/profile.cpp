#include "whorl/graph/profile.hpp"

#include <cmath>

#include "whorl/primitives/sort.hpp"

namespace whorl::graph::detail {
namespace {
class Podium {
 public:
  void add(const Ranked& entry) {
    const auto is_better = [](const Ranked& one, const Ranked& other) {
      return std::tie(other.value, one.id) < std::tie(one.value, other.id);
    };
    if (best_.size() == places && !is_better(entry, best_.back())) return;
    best_.insert(std::ranges::upper_bound(best_, entry, is_better), entry);
    best_.resize(std::min(best_.size(), places));
  }

  [[nodiscard]] std::vector<Ranked> of_all(Cluster& cluster) {
    for (const Ranked& entry : cluster.concatenate(std::exchange(best_, {}))) add(entry);
    return best_;
  }

 private:
  static constexpr std::size_t places = 20;
  std::vector<Ranked> best_;
};

std::map<std::int64_t, std::size_t> tally(Cluster& cluster, const Buffer<std::int64_t>& degrees) {
  std::map<std::int64_t, std::size_t> counts;
  for (const std::int64_t degree : degrees) ++counts[degree];
  for (const auto& others : cluster.allgather(std::exchange(counts, {}))) {
    for (const auto& [degree, count] : others) counts[degree] += count;
  }
  return counts;
}

bool is_reached(double value) { return value >= 0 && std::isfinite(value); }

void add_histogram(Cluster& cluster, std::span<const double> values, Profile& profile) {
  constexpr double most_bars = 50;
  double least = Min::identity<double>;
  int are_whole = 1;
  for (const double value : values) {
    if (!is_reached(value)) continue;
    least = std::min(least, value);
    profile.most = std::max(profile.most, value);
    are_whole &= value == std::floor(value) ? 1 : 0;
  }
  profile.most = cluster.allreduce(profile.most, Max{});
  profile.least = std::min(cluster.allreduce(least, Min{}), profile.most);
  const double width = (profile.most - profile.least) / most_bars;
  profile.bar_width =
      cluster.allreduce(are_whole, Min{}) == 1 || width == 0 ? std::floor(width) + 1 : width;
  const auto bar_of = [&](double value) {
    return static_cast<std::size_t>(
        std::min((value - profile.least) / profile.bar_width, most_bars - 1));
  };
  profile.histogram.resize(bar_of(profile.most) + 1);
  for (const double value : values) {
    if (is_reached(value)) ++profile.histogram[bar_of(value)];
  }
  cluster.allreduce_each(std::span(profile.histogram), Sum{});
}
}  // namespace

Profile profile_of(Context& context, const Graph& graph, std::span<const double> values) {
  Cluster& cluster = context.cluster();
  const Buffer<Id> ids = graph.vertices(context);
  const Buffer<std::int64_t> degrees = graph.in_id_order(context, out_degrees(context, graph));
  Profile profile{tally(cluster, degrees)};
  if (graph.is_directed())
    profile.in_degrees = tally(cluster, graph.in_id_order(context, in_degrees(context, graph)));
  Podium busiest;
  Podium highest;
  for (std::size_t at = 0; at < ids.size(); ++at) {
    busiest.add({ids[at], static_cast<double>(degrees[at]), degrees[at]});
    if (!values.empty() && is_reached(values[at])) highest.add({ids[at], values[at], degrees[at]});
  }
  profile.busiest = busiest.of_all(cluster);
  profile.highest = highest.of_all(cluster);
  add_histogram(cluster, values, profile);
  return profile;
}

Groups groups_of(Context& context, std::span<const Id> labels) {
  Cluster& cluster = context.cluster();
  std::vector<Id> own;
  std::vector<std::size_t> sizes;
  for (const Id label : labels) {
    if (own.empty() || own.back() != label) {
      own.push_back(label);
      sizes.push_back(0);
    }
    ++sizes.back();
  }
  // Calls take(label, size) once for each label, and empties the lists.
  const auto merge = [&](const auto& take) {
    primitives::sort_pairs(context.threads(), own, sizes);
    for (std::size_t at = 0; at < own.size(); ++at) {
      if (at + 1 < own.size() && own[at + 1] == own[at]) {
        sizes[at + 1] += sizes[at];
      } else {
        take(own[at], sizes[at]);
      }
    }
    own.clear();
    sizes.clear();
  };
  std::vector<ByteWriter> writers(cluster.size());
  merge([&](Id label, std::size_t size) {
    ByteWriter& writer =
        writers[(static_cast<std::uint64_t>(label) * 0x9e3779b97f4a7c15 >> 32) % writers.size()];
    writer.write(label);
    writer.write(size);
  });
  std::vector<Bytes> parcels;
  for (ByteWriter& writer : writers) parcels.push_back(writer.take());
  for (const Bytes& parcel : cluster.exchange(std::move(parcels))) {
    for (ByteReader reader(parcel); !reader.done();) {
      own.push_back(reader.read<Id>());
      sizes.push_back(reader.read<std::size_t>());
    }
  }
  std::size_t count = 0;
  Podium largest;
  merge([&](Id label, std::size_t size) {
    ++count;
    largest.add({label, static_cast<double>(size)});
  });
  return {cluster.allreduce(count, Sum{}), largest.of_all(cluster)};
}
}  // namespace whorl::graph::detail
