#pragma once
#include "whorl/io/table_reader.hpp"
#include "whorl/io/table_writer.hpp"
#include "whorl/learn/pls/pls.hpp"

/// What the front ends read and write for PLS.
namespace whorl::io {
/// Collective. Only the root opens the file.
[[nodiscard]] pls::Spec read_pls_spec(Cluster& cluster, const std::string& path);

/// How a table is read for a spec.
class PlsInput {
 public:
  /// Each of the `missing_codes` may be several with commas. Their numbers go to `options`. Throws
  /// UsageError for one such as -9,99.
  PlsInput(const pls::Spec& spec, const std::vector<std::string>& missing_codes,
           ReadOptions reading, pls::Options& options);

  [[nodiscard]] const ReadOptions& reading() const { return reading_; }
  /// For an array, in place of reading().
  [[nodiscard]] std::vector<std::size_t> find_columns(std::span<const std::string> names) const;
  /// Of all the table's columns, once it has been opened.
  [[nodiscard]] const std::vector<std::string>& names() const { return *names_; }
  /// Warns if the table may have been a covariance matrix, or had none of the codes.
  void review(Observer& observer, pls::Result& result) const;

 private:
  pls::Spec spec_;
  ReadOptions reading_;
  bool has_codes_;
  std::shared_ptr<std::vector<std::string>> names_ = std::make_shared<std::vector<std::string>>();
};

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
