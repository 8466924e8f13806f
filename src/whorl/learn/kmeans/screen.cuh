#pragma once
#include "whorl/core/simt.cuh"
#include "whorl/learn/kmeans/halves.cuh"

namespace whorl::kmeans::on_gpu {
/// What the products say of a point and a group of centers. A center's score is its squared
/// distance less the point's squared length, in the Frame.
struct alignas(16) Finding {
  static constexpr std::size_t group_size = 64;

  float lower = 0;             ///< The least score is from this
  float upper = 0;             ///< to this.
  std::uint64_t suspects = 0;  ///< A bit for each center whose score may be the least.
};

struct Findings {
  [[nodiscard]] WHORL_PORTABLE Finding& at(std::size_t row, std::size_t group) const {
    return cells[group * rows + row];
  }

  Finding* cells = nullptr;
  std::size_t rows = 0;    ///< A multiple of Screen::block_rows.
  std::size_t groups = 0;  ///< An even number.
};

/// Multiplies points with centers on the tensor cores, and keeps only the findings. A block takes
/// two panels of points and one of centers, and each of its warps 64 points and one group.
class Screen {
  using Fragment = simt::Fragment;
  static constexpr int stages = 4;
  static constexpr unsigned piece_fragments = 2 * Halves::strip_fragments;
  static constexpr unsigned stage_fragments = 3 * piece_fragments;
  using Sums = float[4][8][4];  // By tile of points, eight centers, and as multiply_add has them.

 public:
  static constexpr unsigned threads = 256;
  static constexpr std::size_t block_rows = 2 * Halves::panel_rows;

  static void launch(Gpu& gpu, const Halves& points, const Halves& centers,
                     const Findings& findings) {
    simt::launch(gpu, findings.rows / block_rows * (findings.groups / 2),
                 Screen(points, centers, findings),
                 static_cast<int>(sizeof(Fragment) * stages * stage_fragments));
  }

  WHORL_DEVICE void operator()(simt::Place place) const {
    // Neighbouring blocks share their points, which then come from the cache.
    const std::size_t center_panel = place.block % (findings_.groups / 2);
    const std::size_t point_panel = place.block / (findings_.groups / 2) * 2;
    const Fragment* const panels[] = {points_.panel(point_panel), points_.panel(point_panel + 1),
                                      centers_.panel(center_panel)};
    auto* const shared = static_cast<Fragment*>(place.shared);
    const auto pieces = static_cast<unsigned>(points_.strips / 2);
    const unsigned lane = place.thread % simt::warp_lanes;
    const unsigned quarter = place.thread / simt::warp_lanes / 2;
    const unsigned group = place.thread / simt::warp_lanes % 2;
    constexpr unsigned four_tiles = 4 * simt::warp_lanes;
    const unsigned own_points = quarter / 2 * piece_fragments + quarter % 2 * four_tiles + lane;
    const unsigned own_centers = 2 * piece_fragments + group * four_tiles + lane;

    Sums sums = {};
    WHORL_UNROLL
    for (unsigned piece = 0; piece < stages - 1; ++piece) {
      fetch(panels, piece, pieces, shared, place.thread);
    }
    for (unsigned piece = 0; piece < pieces; ++piece) {
      simt::wait_for_batches<stages - 2>();
      // Now everyone's part of this piece is there, and no one needs the one before any more.
      simt::sync_block();
      fetch(panels, piece + stages - 1, pieces, shared, place.thread);
      const unsigned stage = piece % stages * stage_fragments;
      multiply(sums, shared + stage + own_points, shared + stage + own_centers);
    }
    conclude(sums, point_panel * Halves::panel_rows + std::size_t{quarter} * 64,
             2 * center_panel + group, lane);
  }

 private:
  Screen(const Halves& points, const Halves& centers, const Findings& findings)
      : points_(points), centers_(centers), findings_(findings) {}

  /// A piece is two strips. One past the end makes an empty batch, so that batches can be counted.
  WHORL_DEVICE static void fetch(const Fragment* const (&panels)[3], unsigned piece,
                                 unsigned pieces, Fragment* shared, unsigned thread) {
    if (piece < pieces) {
      WHORL_UNROLL
      for (unsigned part = 0; part < stage_fragments / threads; ++part) {
        const unsigned at = part * threads + thread;
        simt::start_copy(&panels[part / 2][piece * piece_fragments + part % 2 * threads + thread],
                         &shared[piece % stages * stage_fragments + at]);
      }
    }
    simt::close_batch();
  }

  WHORL_DEVICE static void multiply(Sums& sums, const Fragment* points, const Fragment* centers) {
    WHORL_UNROLL
    for (unsigned strip = 0; strip < 2; ++strip) {
      Fragment left[4];
      Fragment right[4];
      WHORL_UNROLL
      for (unsigned tile = 0; tile < 4; ++tile) {
        left[tile] = points[strip * Halves::strip_fragments + tile * simt::warp_lanes];
        right[tile] = centers[strip * Halves::strip_fragments + tile * simt::warp_lanes];
      }
      WHORL_UNROLL
      for (int tile = 0; tile < 4; ++tile) {
        WHORL_UNROLL
        for (int eight = 0; eight < 8; ++eight) {
          simt::multiply_add(sums[tile][eight], left[tile], right[eight / 2], eight % 2);
        }
      }
    }
  }

  /// A lane has the products of 8 points with 16 centers, and its three neighbours the other 48.
  WHORL_DEVICE void conclude(const Sums& sums, std::size_t first_row, std::size_t group,
                             unsigned lane) const {
    const unsigned first_center = lane % 4 * 2;
    Gauge centers[16];
    WHORL_UNROLL
    for (unsigned own = 0; own < 16; ++own) {
      centers[own] =
          centers_.gauges[group * Finding::group_size + (first_center + own / 2 * 8 + own % 2)];
    }
    WHORL_UNROLL
    for (unsigned own_row = 0; own_row < 8; ++own_row) {
      const std::size_t row = first_row + (own_row * 8 + lane / 4);
      const Gauge point = points_.gauges[row];
      Finding finding{INFINITY, INFINITY};
      float lowers[16];
      WHORL_UNROLL
      for (unsigned own = 0; own < 16; ++own) {
        const Gauge& center = centers[own];
        const float sum = sums[own_row / 2][own / 2][own_row % 2 * 2 + own % 2];
        const float score = std::fmaf(sum * center.step, -2 * point.step, center.square);
        const float doubt = std::fmaf(
            point.slack, center.length,
            std::fmaf(point.length, center.slack, 0x1p-21F * center.length * center.length));
        lowers[own] = score - doubt;
        finding.lower = std::fminf(finding.lower, lowers[own]);
        finding.upper = std::fminf(finding.upper, score + doubt);
      }
      WHORL_UNROLL
      for (unsigned distance = 1; distance < 4; distance *= 2) {
        finding.lower = std::fminf(finding.lower, simt::shuffle_xor<32>(finding.lower, distance));
        finding.upper = std::fminf(finding.upper, simt::shuffle_xor<32>(finding.upper, distance));
      }
      // The distance that decides is rounded too.
      finding.upper = std::fmaf(0x1p-29F * point.length, point.length, finding.upper);
      WHORL_UNROLL
      for (unsigned own = 0; own < 16; ++own) {
        if (lowers[own] <= finding.upper) finding.suspects |= 1ULL << (own / 2 * 8 + own % 2);
      }
      finding.suspects <<= first_center;
      finding.suspects |= simt::shuffle_xor<32>(finding.suspects, 1);
      finding.suspects |= simt::shuffle_xor<32>(finding.suspects, 2);
      if (first_center == 0) findings_.at(row, group) = finding;
    }
  }

  Halves points_;
  Halves centers_;
  Findings findings_;
};
}  // namespace whorl::kmeans::on_gpu
