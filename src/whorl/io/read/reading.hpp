#pragma once
#include "whorl/io/read/row_collector.hpp"
#include "whorl/io/read/row_source.hpp"
#include "whorl/runtime/row_scan.hpp"

namespace whorl::io {
using Consume = std::function<void(RowBatch&, const TakeTurn&)>;

/// This rank's share of a table, from its start on.
class Reading {
 public:
  /// Collective in `cluster`, which is the context's or a lone one. So is all that follows.
  Reading(Context& context, Cluster& cluster, const Request& request,
          const std::function<std::unique_ptr<RowSource>()>& open);

  /// The labels and the features.
  [[nodiscard]] Features columns() const { return {names_, source_->schema().named}; }

  [[nodiscard]] NumericTable read_all();
  /// At least so many `rows`, if there are as many.
  [[nodiscard]] NumericTable read_head(std::size_t rows);
  /// Returns the rows of all ranks.
  std::size_t stream(const TakeRows& take);
  /// Has all threads call `consume` as for_each_batch does. Returns the rows of all ranks.
  std::size_t consume_all(const Consume& consume);

  /// About how many rows the earlier ranks have.
  [[nodiscard]] std::size_t guess_first_row() { return cluster_.place(expected_rows_).first; }
  /// Returns this rank's rows.
  std::size_t scan(std::size_t first_row, const RowScan::Visit& visit, const RowScan::Pause& pause);

 private:
  bool add_batches(RowCollector& rows, std::size_t per_thread);
  void report(std::string_view phase, std::size_t rows) const;

  Context& context_;
  Cluster& cluster_;
  const Request& request_;
  std::unique_ptr<RowSource> source_;
  std::vector<std::string> names_;
  std::size_t expected_rows_ = 0;
};

/// What messages call a file.
[[nodiscard]] inline std::string name_of(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

/// Collective. Calls `use` on each rank that can read the file. Returns whether only the root
/// could.
bool use_file(Context& context, const std::string& path, const Request& request,
              const std::function<void(Reading&)>& use);

/// Collective in `readers`, who each get a share. Notes and InputErrors begin with `name`.
void read_in(Context& context, Cluster& readers, const std::string& path, const std::string& name,
             Request request, const std::function<void(Reading&)>& use);
}  // namespace whorl::io
