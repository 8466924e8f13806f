#include "whorl/graph/triangles.hpp"

#include <atomic>

namespace whorl::graph::detail {
Triangles::Triangles(const Context& context, EdgeTable<Link> lower)
    : context_(context),
      lower_(std::move(lower)),
      credits_(zeroed<std::uint64_t>(context, lower_.offsets.size() - 1)),
      lanes_(context.threads().count()) {
  for (Lane& lane : lanes_) {
    lane.marks = zeroed<std::uint32_t>(context, credits_.size());
    lane.busiest.resize(std::min<std::size_t>(credits_.size(), 1 << 16));
  }
}

void Triangles::credit(Lane& lane, Slot vertex, std::uint64_t edges) {
  if (vertex < lane.busiest.size()) {
    lane.busiest[vertex] += edges;
  } else if (edges > 0) {
    std::atomic_ref(credits_[vertex]).fetch_add(edges, std::memory_order_relaxed);
  }
}

std::uint64_t Triangles::close(std::span<const Link> links, std::size_t thread) {
  if (links.size() < 2) return 0;
  Lane& lane = lanes_[thread];
  lane.hits.resize(std::max(lane.hits.size(), links.size() + 1));
  lane.earned.resize(lane.hits.size());
  std::uint32_t* const marks = lane.marks.data();
  std::uint32_t* const hits = lane.hits.data();
  std::uint64_t* const earned = lane.earned.data();
  std::uint64_t own = 0;
  for (std::uint32_t place = 1; place <= links.size(); ++place) {
    const Link link = links[place - 1];
    if (place + 1 < links.size())
      __builtin_prefetch(lower_.targets.data() + lower_.offsets[links[place + 1] / 2]);
    std::size_t count = 0;
    std::uint64_t both_ways = 0;
#pragma GCC unroll 4
    for (const Link third : lower_.row(link / 2)) {
      const std::uint32_t mark = marks[third / 2];
      hits[count] = mark;
      const std::uint32_t is_hit = mark != 0 ? 1 : 0;
      count += is_hit;
      both_ways += third & is_hit;
    }
    own += count + both_ways;
    std::uint64_t across = count;
    for (std::size_t hit = 0; hit < count; ++hit) {
      across += hits[hit] % 2;
      earned[hits[hit] / 2] += 1 + link % 2;
    }
    earned[place] = across;
    marks[link / 2] = 2 * place + link % 2;
  }
  for (std::size_t place = 1; place <= links.size(); ++place) {
    marks[links[place - 1] / 2] = 0;
    credit(lane, links[place - 1] / 2, earned[place]);
  }
  return own;
}

void Triangles::close_all() {
  const std::size_t tasks = lower_.tasks(4096);
  context_.threads().for_each(tasks, [&](std::size_t task, std::size_t thread) {
    if (context_.is_asked_to_stop()) return;
    context_.report({.phase = "counting triangles",
                     .unit = "parts",
                     .done = static_cast<double>(task),
                     .total = static_cast<double>(tasks)});
    const Range rows = lower_.share(task, tasks);
    for (auto row = static_cast<Slot>(rows.begin); row < rows.end; ++row)
      credit(lanes_[thread], row, close(lower_.row(row), thread));
  });
}

Buffer<std::uint64_t> Triangles::take_credits() {
  for (const Lane& lane : lanes_)
    std::ranges::transform(lane.busiest, credits_, credits_.begin(), std::plus{});
  return std::move(credits_);
}
}  // namespace whorl::graph::detail
