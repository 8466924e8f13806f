#pragma once
#include <span>
#include <string_view>
#include <vector>

#include "whorl/learn/kmeans/extent.hpp"
#include "whorl/learn/kmeans/kmeans.hpp"

/// All are collective, and throw on every rank. `what` names the rows in a message, which counts
/// them from `rows_before`.
namespace whorl::kmeans {
/// Checks the options and the shapes. Returns where this rank's points stand among all.
Cluster::Placement check_shapes(Cluster& cluster, RealMatrixView points, const Options& options,
                                std::span<const double> weights);

/// The extent of `points`, once every value is known to be finite and not too large.
[[nodiscard]] Extent checked_extent(Context& context, const Points& points, std::string_view what,
                                    std::size_t rows_before = 0);

/// The extent of the weights, or of 1 if no rank has any.
[[nodiscard]] Extent checked_weight_extent(Context& context, std::span<const double> weights);

/// One over the length of each row, none of which may be 0.
[[nodiscard]] Buffer<double> checked_unit_scales(Context& context, RealMatrixView rows,
                                                 std::string_view what,
                                                 std::size_t rows_before = 0);

/// The extent of the initial centers, once they are known to suit data of so many `columns`.
[[nodiscard]] Extent checked_start_extent(Context& context, const Options& options,
                                          std::size_t columns);
}  // namespace whorl::kmeans
