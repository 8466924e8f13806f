// A block's threads as fibers. Each warp runs as far as it can before the next gets a turn, so a
// missing barrier shows as a wrong result.
#include <cuda_fp16.h>
#include <fmt/format.h>

#include <array>
#include <bit>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cmath>
#include <cstring>

#include "whorl/core/range.hpp"
#include "whorl/core/simt.cuh"

namespace whorl::host_gpu {
namespace {
using boost::context::fiber;
using simt::Fragment;
using simt::warp_lanes;

Fragment garbage() { return {{~0U, ~0U, ~0U, ~0U}}; }

struct Barrier {
  unsigned arrived = 0;
  unsigned openings = 0;
};

struct Copy {
  const Fragment* from;
  Fragment* to;
};

struct Thread {
  fiber body;
  fiber scheduler;
  std::vector<Copy> copies;
  std::vector<std::size_t> batch_ends;
  std::size_t copied = 0;
};

struct Warp {
  std::array<std::array<Barrier, warp_lanes>, warp_lanes + 1> barriers;  // By team size and team.
  std::array<std::uint64_t, warp_lanes> offered{};
  float left[16][16]{};
  float right[8][16]{};
};

struct Block {
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  Barrier barrier;
  unsigned running = 0;
  std::size_t events = 0;

  Thread& thread() { return threads[running]; }
  Warp& warp() { return warps[running / warp_lanes]; }
  [[nodiscard]] unsigned lane() const { return running % warp_lanes; }

  void wait(Barrier& at, std::size_t members) {
    ++events;
    const unsigned openings = at.openings;
    if (++at.arrived == members) at = {0, openings + 1};
    while (at.openings == openings) {
      Thread& own = thread();
      own.scheduler = std::move(own.scheduler).resume();
    }
  }
  void wait_for_team(unsigned lanes) { wait(warp().barriers[lanes][lane() / lanes], lanes); }

  /// Returns whether anything happened.
  bool give_turn(std::size_t warp_index) {
    const std::size_t before = events;
    for (std::size_t seen = SIZE_MAX; std::exchange(seen, events) != events;) {
      for (unsigned each = 0; each < warp_lanes; ++each) {
        running = static_cast<unsigned>(warp_index) * warp_lanes + each;
        if (fiber& body = thread().body) body = std::move(body).resume();
      }
    }
    return events != before;
  }

  void run(bool backwards) {
    for (bool has_moved = true; std::exchange(has_moved, false);) {
      for (std::size_t turn = 0; turn < warps.size(); ++turn) {
        has_moved |= give_turn(backwards ? warps.size() - 1 - turn : turn);
      }
    }
    if (std::ranges::all_of(threads, [](const Thread& one) { return !one.body; })) return;
    fmt::print(stderr, "a kernel's threads wait for others that never come\n");
    std::abort();
  }
};

Block block;

void unpack(std::uint32_t word, float* two) {
  two[0] = __half2float(__half_raw{static_cast<std::uint16_t>(word)});
  two[1] = __half2float(__half_raw{static_cast<std::uint16_t>(word >> 16)});
}
}  // namespace

void run_blocks(std::size_t blocks, unsigned threads, std::size_t shared_bytes,
                const std::function<void(simt::Place)>& kernel) {
  static boost::context::pooled_fixedsize_stack stacks(64 << 10);
  block.threads.resize(threads);
  block.warps.resize(threads / warp_lanes);
  for (std::size_t index = 0; index < blocks; ++index) {
    std::vector shared(divide_up(shared_bytes, sizeof(Fragment)), garbage());
    for (unsigned thread = 0; thread < threads; ++thread) {
      const auto run = [&, thread](fiber&& scheduler) {
        block.threads[thread].scheduler = std::move(scheduler);
        kernel({index, thread, shared.data()});
        ++block.events;
        return std::move(block.threads[thread].scheduler);
      };
      block.threads[thread] = {.body = {std::allocator_arg, stacks, run}};
    }
    block.run(index % 2 == 1);
  }
}
}  // namespace whorl::host_gpu

namespace whorl::simt {
using host_gpu::block;

void sync_block() { block.wait(block.barrier, block.threads.size()); }

std::uint64_t exchange_bits(std::uint64_t bits, unsigned lanes, unsigned distance) {
  block.warp().offered[block.lane()] = bits;
  block.wait_for_team(lanes);
  bits = block.warp().offered[block.lane() ^ distance];
  block.wait_for_team(lanes);
  return bits;
}

// The layout is that of mma.m16n8k16 in the PTX manual.
void multiply_add(float (&sums)[4], const Fragment& left, const Fragment& right, int half) {
  host_gpu::Warp& warp = block.warp();
  const std::size_t group = block.lane() / 4;
  const std::size_t pair = std::size_t{block.lane()} % 4 * 2;
  host_gpu::unpack(left.words[0], &warp.left[group][pair]);
  host_gpu::unpack(left.words[1], &warp.left[group + 8][pair]);
  host_gpu::unpack(left.words[2], &warp.left[group][pair + 8]);
  host_gpu::unpack(left.words[3], &warp.left[group + 8][pair + 8]);
  host_gpu::unpack(right.words[half], &warp.right[group][pair]);
  host_gpu::unpack(right.words[half + 2], &warp.right[group][pair + 8]);
  block.wait_for_team(warp_lanes);
  for (std::size_t own = 0; own < 4; ++own) {
    double sum = sums[own];
    for (std::size_t column = 0; column < 16; ++column) {
      sum += warp.left[group + own / 2 * 8][column] * warp.right[pair + own % 2][column];
    }
    // Tensor cores round towards zero.
    sums[own] =
        static_cast<float>(std::bit_cast<double>(std::bit_cast<std::uint64_t>(sum) >> 29 << 29));
  }
  block.wait_for_team(warp_lanes);
}

// A copy may land at any time until it is waited for, so meanwhile its target holds garbage.
void start_copy(const Fragment* from, Fragment* to) {
  *to = host_gpu::garbage();
  block.thread().copies.push_back({from, to});
}

void close_batch() { block.thread().batch_ends.push_back(block.thread().copies.size()); }

void finish_batches(std::size_t but_latest) {
  host_gpu::Thread& own = block.thread();
  if (own.batch_ends.size() <= but_latest) return;
  for (; own.copied < own.batch_ends[own.batch_ends.size() - 1 - but_latest]; ++own.copied) {
    *own.copies[own.copied].to = *own.copies[own.copied].from;
  }
}
}  // namespace whorl::simt
