#include "whorl/graph/census.hpp"

#include <numeric>

#include "whorl/graph/rows.hpp"
#include "whorl/primitives/sort.hpp"

namespace whorl::graph::detail {
namespace {
struct Counted {
  Id id = 0;
  std::size_t ends = 0;
};

template <class T>
std::span<const T> items_in(const Bytes& bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

template <class T>
void append(Bytes& bytes, const T& item) {
  bytes.resize(bytes.size() + sizeof item);
  std::memcpy(&bytes[bytes.size() - sizeof item], &item, sizeof item);
}
}  // namespace

std::vector<Id> choose_borders(Cluster& cluster, const Roll& seen) {
  constexpr std::size_t samples = 256;
  constexpr std::size_t ends_per_vertex = 2;
  const std::size_t own_work =
      std::reduce(seen.ends.begin(), seen.ends.end()) + ends_per_vertex * seen.ids.size();
  std::vector<Counted> own;
  for (std::size_t place = 0, work = 0; place < seen.ids.size(); ++place) {
    work += seen.ends[place] + ends_per_vertex;
    if (work * samples >= own_work || place + 1 == seen.ids.size())
      own.push_back({seen.ids[place], std::exchange(work, 0)});
  }
  std::vector<Counted> all = cluster.concatenate(own);
  std::ranges::sort(all, {}, &Counted::id);
  const std::size_t total = cluster.allreduce(own_work, Sum{});
  std::vector<Id> borders;
  std::size_t work = 0;
  for (const auto& [id, ends] : all) {
    work += ends;
    while (work > total / cluster.size() * (borders.size() + 1) &&
           borders.size() + 1 < cluster.size())
      borders.push_back(id);
  }
  return borders;
}

Census::Census(Context& context, Listed& listed) : context_(context) {
  count(listed);
  if (context.cluster().size() > 1) deal_out();
}

void Census::count(Listed& listed) {
  for (const auto& lane : listed.lanes) small_codes_ = std::max(small_codes_, lane.small_codes);
  const Buffer<Id> large_ids = listed.table.take_ids();
  codes_ = small_codes_ + large_ids.size();
  const auto runs = listed.edges.runs();
  const std::size_t lanes = lanes_for(context_, listed.edges.size(), codes_);
  Buffer<std::uint32_t> counts = zeroed<std::uint32_t>(context_, lanes * codes_);
  const auto count_in = [this](std::uint32_t* own, Slot code) {
    std::uint32_t& count = own[index_of(code)];
    count += count < UINT32_MAX ? 1 : 0;
  };
  context_.threads().for_each(lanes, [&](std::size_t lane, std::size_t) {
    for (std::size_t run = lane; run < runs.size(); run += lanes) {
      for (const auto [source, target] : runs[run].entries) {
        count_in(&counts[lane * codes_], source);
        count_in(&counts[lane * codes_], target);
      }
    }
  });
  std::vector<bool> is_named(codes_);
  for (auto& lane : listed.lanes) {
    for (const Slot code : std::exchange(lane.vertices, {})) is_named[index_of(code)] = true;
  }
  const auto ends_of = [&](std::size_t index) {
    std::size_t ends = 0;
    for (std::size_t lane = 0; lane < lanes; ++lane) ends += counts[lane * codes_ + index];
    return ends;
  };
  indices_ = zeroed<Slot>(context_, codes_);
  std::size_t seen = 0;
  for (std::size_t index = 0; index < codes_; ++index) {
    indices_[seen] = static_cast<Slot>(index);
    seen += std::max(ends_of(index) > 0 ? 1 : 0, is_named[index] ? 1 : 0);
  }
  indices_.resize(seen, Memory());
  own_.ids = tabulate(context_, seen, [&](std::size_t place) {
    const Slot index = indices_[place];
    return index < small_codes_ ? Id{index} : large_ids[index - small_codes_];
  });
  if (!large_ids.empty()) primitives::sort_pairs(context_.threads(), own_.ids, indices_);
  if (listed.rename) {
    listed.rename(own_.ids);
    primitives::sort_pairs(context_.threads(), own_.ids, indices_);
  }
  own_.ends = tabulate(context_, seen, [&](std::size_t place) { return ends_of(indices_[place]); });
}

void Census::deal_out() {
  Cluster& cluster = context_.cluster();
  const std::vector<Id> borders = choose_borders(cluster, own_);
  std::vector<Bytes> parcels(cluster.size());
  for (std::size_t place = 0, rank = 0; place < own_.ids.size(); ++place) {
    while (rank < borders.size() && borders[rank] <= own_.ids[place]) ++rank;
    append(parcels[rank], Counted{own_.ids[place], own_.ends[place]});
  }
  own_ = {};
  parcels = cluster.exchange(std::move(parcels));

  std::size_t arrived = 0;
  for (const Bytes& parcel : parcels) arrived += items_in<Counted>(parcel).size();
  own_.ids = zeroed<Id>(context_, arrived);
  Id* next = own_.ids.data();
  for (const Bytes& parcel : parcels)
    next = std::ranges::transform(items_in<Counted>(parcel), next, &Counted::id).out;
  primitives::sort(context_.threads(), own_.ids);
  // NOLINTNEXTLINE(modernize-use-ranges): clang 14, which builds the fuzzers, has no subrange.
  own_.ids.resize(std::unique(own_.ids.begin(), own_.ids.end()) - own_.ids.begin(), Memory());
  own_.ends = zeroed<std::size_t>(context_, own_.ids.size());
  for (Bytes& parcel : parcels) {
    std::vector<Slot>& places = asked_.emplace_back();
    places.reserve(items_in<Counted>(parcel).size());
    Slot place = 0;
    for (const auto& [id, ends] : items_in<Counted>(parcel)) {
      while (own_.ids[place] < id) ++place;
      own_.ends[place] += ends;
      places.push_back(place);
    }
    parcel = Bytes();
  }
}

template <class T>
Buffer<T> Census::by_code(std::span<const T> values) const {
  Buffer<T> result = zeroed<T>(context_, codes_);
  std::size_t done = 0;
  const auto take = [&](std::span<const T> some) {
    for_all(context_, some.size(), [&](std::size_t at) { result[indices_[done + at]] = some[at]; });
    done += some.size();
  };
  if (asked_.empty()) {
    take(values);
    return result;
  }
  std::vector<Bytes> parcels(asked_.size());
  for (std::size_t rank = 0; rank < asked_.size(); ++rank) {
    for (const Slot place : asked_[rank]) append(parcels[rank], values[place]);
  }
  for (const Bytes& parcel : context_.cluster().exchange(std::move(parcels)))
    take(items_in<T>(parcel));
  return result;
}

template Buffer<Slot> Census::by_code(std::span<const Slot>) const;
template Buffer<Address> Census::by_code(std::span<const Address>) const;
}  // namespace whorl::graph::detail
