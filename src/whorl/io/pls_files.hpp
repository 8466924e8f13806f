#pragma once
#include "whorl/io/table_reader.hpp"
#include "whorl/io/table_writer.hpp"
#include "whorl/learn/pls/pls.hpp"

/// What the front ends read and write for PLS.
namespace whorl::io {
/// Collective. Only the root opens the file.
[[nodiscard]] pls::Spec read_pls_spec(Cluster& cluster, const std::string& path);

/// Makes `table` read the spec's columns. Of the `missing_codes`, numbers go to `options`, and
/// words to `table`.
void prepare_pls_reading(const pls::Spec& spec, const std::vector<std::string>& missing_codes,
                         ReadOptions& table, pls::Options& options);

/// The rows and columns of `matrix`, which has these `names`, that the spec wants.
[[nodiscard]] Matrix<double> pick_covariances(const pls::Spec& spec,
                                              std::span<const std::string> names,
                                              MatrixView<const double> matrix);

/// The tidy table, with the columns that the options call for.
class PlsTable {
 public:
  PlsTable(std::span<const pls::Estimate> estimates, const pls::Options& options);
  PlsTable(const PlsTable&) = delete;
  PlsTable& operator=(const PlsTable&) = delete;

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

 private:
  std::vector<std::vector<std::string>> texts_;
  std::vector<std::vector<double>> numbers_;
  std::vector<Column> columns_;
};
}  // namespace whorl::io
