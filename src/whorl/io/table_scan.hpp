#pragma once
#include <optional>

#include "whorl/core/descriptor.hpp"
#include "whorl/io/table_reader.hpp"
#include "whorl/runtime/row_scan.hpp"

namespace whorl::io {
class Reading;

/// A table file, as read_table reads it, in constant memory. ReadOptions::id gives the labels. The
/// file must not change meanwhile. The root alone reads a pipe, from a copy in a scratch file.
class TableScan final : public RowScan {
 public:
  /// Collective.
  TableScan(Context& context, std::string path, ReadOptions options);

  /// For later scans. Empty: no labels.
  void label_by(const std::string& column) { options_.id = column; }

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] Matrix<double> head(Context& context, std::size_t rows) override;
  bool scan(Context& context, const Visit& visit, const Pause& pause) override;

 private:
  void read(Context& context, bool on_root_alone, const std::function<void(Reading&)>& use);

  std::string path_;
  ReadOptions options_;
  bool is_pipe_;
  Descriptor copy_;
  bool was_opened_ = false;
  std::optional<Cluster::Placement> placement_;
};
}  // namespace whorl::io
