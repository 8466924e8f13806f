#include "whorl/graph/numbering.hpp"

#include <array>
#include <bit>
#include <numeric>

namespace whorl::graph::detail {
namespace {
constexpr std::size_t most_slots = std::size_t{1} << 31;

// Degrees fall into four classes for each doubling.
using ByClass = std::array<std::size_t, 256>;

std::size_t class_of(std::size_t ends) {
  const int shift = std::max(static_cast<int>(std::bit_width(ends)), 3) - 3;
  return 4 * static_cast<std::size_t>(shift) + (ends >> shift);
}

std::size_t least_in(std::size_t degree_class) {
  return degree_class < 8 ? degree_class : (4 + degree_class % 4) << (degree_class / 4 - 1);
}

struct Degrees {
  Degrees(Cluster& cluster, const Roll& own) {
    for (const std::size_t ends : own.ends) ++counts[class_of(ends)];
    cluster.allreduce_each(std::span<std::size_t>(counts), Sum{});
    double sum = 0;
    double squares = 0;
    for (std::size_t index = 0; index < counts.size(); ++index) {
      const auto degree = static_cast<double>(least_in(index));
      vertices += counts[index];
      sum += static_cast<double>(counts[index]) * degree;
      squares += static_cast<double>(counts[index]) * degree * degree;
    }
    mean = sum / static_cast<double>(std::max<std::size_t>(vertices, 1));
    is_skewed = squares > 4 * mean * sum;
  }

  /// A mirror costs two messages for each rank, and the mirrors shouldn't outnumber a rank's own.
  [[nodiscard]] std::size_t usual_hub_degree(std::size_t ranks) const {
    const std::size_t least = 2 * std::max(ranks, static_cast<std::size_t>(mean) + 1);
    std::size_t hubs = 0;
    for (std::size_t index = counts.size() - 1; index > 0; --index) {
      hubs += counts[index];
      if (hubs > vertices / (2 * ranks)) return std::max(least, least_in(index + 1));
    }
    return least;
  }

  [[nodiscard]] std::size_t sorting_class(std::size_t ends) const {
    return is_skewed ? class_of(ends) : 0;
  }

  ByClass counts{};
  std::size_t vertices = 0;
  double mean = 0;
  bool is_skewed = false;
};

/// Where each class starts, when the highest comes at `first`.
ByClass starts_of(const ByClass& counts, std::size_t first) {
  ByClass starts{};
  std::exclusive_scan(counts.rbegin(), counts.rend(), starts.rbegin(), first);
  return starts;
}
}  // namespace

Numbering number_by_rank(Context& context, const Roll& own, std::optional<std::size_t> hub_degree) {
  Cluster& cluster = context.cluster();
  const Degrees degrees(cluster, own);
  Numbering numbering{.order = zeroed<Slot>(context, own.ids.size()), .vertices = degrees.vertices};
  if (cluster.size() > 1)
    numbering.hub_degree = hub_degree.value_or(degrees.usual_hub_degree(cluster.size()));
  const auto is_hub = [&](std::size_t place) {
    return numbering.hub_degree > 0 && own.ends[place] >= numbering.hub_degree;
  };

  struct Hub {
    std::size_t ends;
    Id id;
    Address place;
  };
  std::vector<Hub> hubs;
  ByClass counts{};
  for (Slot place = 0; place < own.ids.size(); ++place) {
    if (is_hub(place)) {
      hubs.push_back({own.ends[place], own.ids[place], address_of(cluster.rank(), place)});
    } else {
      ++counts[degrees.sorting_class(own.ends[place])];
    }
  }
  hubs = cluster.concatenate(hubs);
  std::ranges::stable_sort(hubs, std::greater{}, &Hub::ends);
  numbering.slots = std::reduce(counts.begin(), counts.end(), hubs.size());
  if (cluster.allreduce(numbering.slots, Max{}) > most_slots)
    throw InputError("a rank can take 2 billion vertices at most");
  for (const auto& [ends, id, place] : hubs) {
    if (rank_in(place) == cluster.rank())
      numbering.order[slot_in(place)] = static_cast<Slot>(numbering.hub_ids.size());
    numbering.hub_ids.push_back(id);
    numbering.hub_ends.push_back(ends);
  }
  ByClass next = starts_of(counts, hubs.size());
  for (std::size_t place = 0; place < own.ids.size(); ++place) {
    if (!is_hub(place))
      numbering.order[place] = static_cast<Slot>(next[degrees.sorting_class(own.ends[place])]++);
  }
  numbering.is_in_id_order = hubs.empty() && !degrees.is_skewed;
  return numbering;
}

Numbering number_as_one(Context& context, const Roll& own) {
  Cluster& cluster = context.cluster();
  const Degrees degrees(cluster, own);
  if (degrees.vertices > most_slots)
    throw InputError("a .wg file can hold 2 billion vertices at most");
  ByClass counts{};
  for (const std::size_t ends : own.ends) ++counts[degrees.sorting_class(ends)];
  const std::vector<ByClass> by_rank = cluster.allgather(counts);
  cluster.allreduce_each(std::span<std::size_t>(counts), Sum{});
  ByClass next = starts_of(counts, 0);
  for (const ByClass& earlier : std::span(by_rank).first(cluster.rank()))
    std::ranges::transform(next, earlier, next.begin(), std::plus{});
  Numbering numbering{.order = zeroed<Slot>(context, own.ids.size()),
                      .is_in_id_order = !degrees.is_skewed,
                      .vertices = degrees.vertices,
                      .slots = degrees.vertices};
  for (std::size_t place = 0; place < own.ids.size(); ++place)
    numbering.order[place] = static_cast<Slot>(next[degrees.sorting_class(own.ends[place])]++);
  return numbering;
}
}  // namespace whorl::graph::detail
