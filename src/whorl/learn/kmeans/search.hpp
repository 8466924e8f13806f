#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "whorl/learn/kmeans/frame.hpp"
#include "whorl/learn/kmeans/points.hpp"
#include "whorl/runtime/blocks.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl::kmeans {
/// Finds each point's nearest center, by squared_distance() and with ties to the lower index.
/// A search rules centers out in low precision, with a bound on its error, and remembers bounds on
/// distances from one call to the next. All that it holds is a cache.
///
/// Different blocks may be searched at the same time. Spans begin at the block's first point.
class Search {
 public:
  /// The most centers that shortlist() takes.
  static constexpr std::size_t shortlist_width = 16;

  explicit Search(const Blocks& blocks) : blocks_(blocks) {}
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  virtual ~Search() = default;

  [[nodiscard]] const Blocks& blocks() const { return blocks_; }

  /// Takes new centers, which must stay in place while they are searched. If `will_move`, bounds
  /// are kept for move_centers().
  virtual void set_centers(MatrixView<const double> centers, bool will_move) = 0;

  /// Takes the same centers after each has moved by its drift. Every block must have been assigned
  /// once since they were last set or moved.
  virtual void move_centers(MatrixView<const double> centers, std::span<const double> drifts) = 0;

  /// After move_centers(), `labels` must hold what the last call left there.
  virtual void assign(const Block& block, std::span<std::int32_t> labels) = 0;

  /// Sets bit c of a point's mask unless center c is certainly farther than the point's limit.
  virtual void shortlist(const Block& block, std::span<const double> squared_limits,
                         std::span<std::uint16_t> masks) const = 0;

 private:
  Blocks blocks_;
};

/// For few columns: float32 differences, with a point in each lane, and Hamerly's bounds. If
/// there will be many `centers`, each tile of points first rules out most by its bounding box.
[[nodiscard]] std::unique_ptr<Search> make_narrow_search(Context& context, const Points& points,
                                                         const Frame& frame, std::size_t centers);

/// For many columns: 16-bit integer products, with a center in each lane, and a lower bound for
/// each group of centers, as many as the memory budget allows.
[[nodiscard]] std::unique_ptr<Search> make_wide_search(Context& context, const Points& points,
                                                       const Frame& frame);

/// Whether the narrow search is the faster one.
[[nodiscard]] constexpr bool is_narrow(std::size_t columns, std::size_t centers) {
  return columns <= 5 || (columns <= 24 && columns * centers <= 1600);
}
}  // namespace whorl::kmeans
