#include <cstring>

#include "whorl/graph/on_gpu.hpp"
#include "whorl/graph/resident.cuh"

namespace whorl::graph::detail {
namespace on_gpu {
/// A whole warp calls it, and every lane gets the sum.
template <class T>
WHORL_DEVICE T warp_sum(T own) {
  for (unsigned distance = simt::warp_lanes / 2; distance > 0; distance /= 2) {
    unsigned long long words[sizeof(T) / 8];
    std::memcpy(words, &own, sizeof own);
    for (auto& word : words) word = simt::shuffle_xor<simt::warp_lanes>(word, distance);
    T other;
    std::memcpy(static_cast<void*>(&other), words, sizeof other);
    own += other;
  }
  return own;
}

template <class Walk>
struct SumPieces {
  static constexpr unsigned threads = 128;
  WHORL_DEVICE void operator()(simt::Place place) const {
    const std::size_t index = (place.block * threads + place.thread) / simt::warp_lanes;
    if (index >= count) return;
    const unsigned lane = place.thread % simt::warp_lanes;
    typename Walk::Total total{};
    pieces[index].for_edges(
        in, lane, [&](std::size_t edge) { total += walk.send(in.targets[edge], in.weight(edge)); });
    total = warp_sum(total);
    if (lane == 0) totals[index] = total;
  }

  Walk walk;
  Edges in;
  const Piece* pieces;
  std::size_t count;
  typename Walk::Total* totals;
};

template <class Walk>
struct UpdateRanks {
  static constexpr unsigned threads = 256;
  WHORL_DEVICE void operator()(simt::Place place) const {
    WalkSums own;
    for (std::size_t index = place.block * threads + place.thread; index < slots; index += stride) {
      const auto slot = static_cast<Slot>(index);
      if (is_start) {
        walk.settle(slot, walk.ranks[slot], own);
      } else {
        walk.update(slot, total_of(slot), own);
      }
    }
    own = warp_sum(own);
    if (place.thread % simt::warp_lanes != 0) return;
    atomic(sums->change).fetch_add(own.change, relaxed);
    atomic(sums->dangling).fetch_add(own.dangling, relaxed);
    atomic(sums->dangling_fractions).fetch_add(own.dangling_fractions, relaxed);
  }

  [[nodiscard]] WHORL_DEVICE typename Walk::Total total_of(Slot slot) const {
    typename Walk::Total total{};
    if (in.degree(slot) > thin_edges) {
      for (std::size_t piece = 0; piece < divide_up(in.degree(slot), piece_edges); ++piece)
        total += piece_totals[first_pieces[slot] + piece];
      return total;
    }
    for (std::size_t edge = in.offsets[slot]; edge < in.offsets[slot + 1]; ++edge)
      total += walk.send(in.targets[edge], in.weight(edge));
    return total;
  }

  Walk walk;
  Edges in;
  const std::uint32_t* first_pieces;
  const typename Walk::Total* piece_totals;
  std::size_t slots;
  std::size_t stride;
  bool is_start;
  WalkSums* sums;
};

template <Arithmetic arithmetic>
class GpuWalker final : public Walker {
 public:
  GpuWalker(Gpu& gpu, const WalkSetup& setup)
      : gpu_(gpu),
        in_(gpu, setup.graph.layout().in, setup.uses_weights),
        per_edge_(to_gpu(gpu, setup.per_edge)),
        starts_(to_gpu(gpu, setup.starts)),
        ranks_(gpu, per_edge_.size()),
        shares_(gpu, per_edge_.size()),
        next_shares_(gpu, per_edge_.size()),
        sums_(gpu, 1),
        walk_{per_edge_.data(),    setup.is_personalized ? starts_.data() : nullptr,
              ranks_.data(),       shares_.data(),
              next_shares_.data(), setup.uses_weights,
              setup.damping} {
    std::vector<Piece> pieces;
    std::vector<std::uint32_t> first_pieces;
    for (Slot row = 0; row < setup.graph.slots(); ++row) {
      first_pieces.push_back(static_cast<std::uint32_t>(pieces.size()));
      const std::size_t degree = setup.graph.layout().in.edges_of(row).size();
      for (std::uint32_t number = 0; degree > thin_edges && number * piece_edges < degree; ++number)
        pieces.push_back({row, number});
    }
    pieces_ = to_gpu(gpu, pieces);
    first_pieces_ = to_gpu(gpu, first_pieces);
    piece_totals_ = {gpu, pieces.size()};
  }

  WalkSums start_from(std::span<double> ranks) override {
    host_ranks_ = ranks;
    gpu_.upload(std::as_bytes(ranks), ranks_.data());
    return update(true);
  }

  WalkSums advance(double restart) override {
    walk_.restart = restart;
    simt::launch(
        gpu_, divide_up(pieces_.size() * simt::warp_lanes, SumPieces<Own>::threads),
        SumPieces<Own>{walk_, in_.view(), pieces_.data(), pieces_.size(), piece_totals_.data()});
    return update(false);
  }

  void fetch() override {
    if (!host_ranks_.empty()) gpu_.download(ranks_.data(), std::as_writable_bytes(host_ranks_));
  }

 private:
  using Own = Walk<arithmetic>;

  WalkSums update(bool is_start) {
    constexpr std::size_t threads = UpdateRanks<Own>::threads;
    const std::size_t blocks = std::min<std::size_t>(
        divide_up(ranks_.size(), threads), std::size_t{16} * gpu_.facts().multiprocessors);
    gpu_.clear(sums_.data(), sizeof(WalkSums));
    simt::launch(gpu_, blocks,
                 UpdateRanks<Own>{walk_, in_.view(), first_pieces_.data(), piece_totals_.data(),
                                  ranks_.size(), blocks * threads, is_start, sums_.data()});
    std::swap(shares_, next_shares_);
    walk_.shares = shares_.data();
    walk_.next_shares = next_shares_.data();
    return to_host(gpu_, sums_).front();
  }

  Gpu& gpu_;
  ResidentEdges in_;
  GpuBuffer<double> per_edge_;
  GpuBuffer<double> starts_;
  GpuBuffer<double> ranks_;
  GpuBuffer<typename Own::Share> shares_;
  GpuBuffer<typename Own::Share> next_shares_;
  GpuBuffer<WalkSums> sums_;
  Own walk_;
  GpuBuffer<Piece> pieces_;
  GpuBuffer<std::uint32_t> first_pieces_;
  GpuBuffer<typename Own::Total> piece_totals_;
  std::span<double> host_ranks_;
};
}  // namespace on_gpu

std::unique_ptr<Walker> walker_on_gpu(Gpu& gpu, const WalkSetup& setup, bool is_wide) {
  return make_walker<on_gpu::GpuWalker>(gpu, setup, is_wide);
}
}  // namespace whorl::graph::detail
