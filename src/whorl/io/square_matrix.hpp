#pragma once
#include "whorl/io/table_reader.hpp"

namespace whorl::io {
/// A value for each pair of some named things.
struct SymmetricMatrix {
  std::vector<std::string> names;
  Matrix<double> values;
};

/// Rows may have labels and gaps, and may end early.
[[nodiscard]] ReadOptions for_a_square_matrix(ReadOptions options);
/// Throws InputError, with the likely cause.
void require_square(const NumericTable& table);
/// Collective. Whether it is square, with zeros on its diagonal and few elsewhere.
[[nodiscard]] bool looks_like_distances(Cluster& cluster, const NumericTable& table);

/// Collective, and every rank gets all of it. The rows stand in the order of the columns. One
/// triangle may be empty, and rows may end at the diagonal. Throws InputError, with the cell, if
/// the two disagree.
[[nodiscard]] SymmetricMatrix read_symmetric_matrix(Context& context, const std::string& path,
                                                    ReadOptions options);

/// The same from a table in memory.
[[nodiscard]] SymmetricMatrix as_symmetric_matrix(std::vector<std::string> names,
                                                  Matrix<double> values);
}  // namespace whorl::io
