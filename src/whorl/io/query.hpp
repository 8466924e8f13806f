#pragma once
#include <map>
#include <memory>
#include <string>
#include <variant>

#include "whorl/io/table_reader.hpp"
#include "whorl/storage/output_file.hpp"

namespace whorl::io {
/// A file, a pattern of files such as data/*.parquet, or a stream, which the query takes over. All
/// ranks must have the same.
using QueryTable = std::variant<std::string, ArrowArrayStream*>;

/// One SELECT in PostgreSQL's dialect, with its files opened and its plan made. All members are
/// collective, and throw InputError on every rank. It must not outlive the context, whose
/// checkpoint serves all runs that give rows.
class Query {
 public:
  /// Of `layout`, only what is about text files counts.
  Query(Context& context, std::string text, const std::map<std::string, QueryTable>& tables = {},
        const ReadOptions& layout = {});
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query();

  /// The paths of the files that it reads.
  [[nodiscard]] const std::vector<std::string>& files() const;

  /// In a context with a GPU: every operator that can runs there, whatever the cost model says.
  void use_gpu_for_all();
  /// After a run with a GPU: each step of the plan, with "cpu", "gpu" or "both".
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> devices() const;

  /// As write_table. Returns the number of rows.
  std::size_t write(OutputFile& file) const;
  /// The same as Parquet, whatever the file's name.
  std::size_t write_parquet(OutputFile& file) const;
  /// Fills in a stream of Arrow's C interface. Every rank gets all rows.
  void to_arrow(ArrowArrayStream* stream) const;

  /// The plan, with the planner's estimates.
  [[nodiscard]] std::string explain() const;
  /// Runs it, and gives the plan with each step's rows and time.
  [[nodiscard]] std::string analyze() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};
}  // namespace whorl::io
