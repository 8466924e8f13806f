#pragma once
#include "cli/options.hpp"

namespace whorl::cli {
/// The --query that a command takes in place of a table.
struct QueryInput {
  /// Collective. Runs the command, with `path` naming the query's result if there is a query.
  void run(Cluster& cluster, const Command::Action& command) const;

  std::string argument;  ///< What it stands in for.
  std::string* path = nullptr;
  bool is_optional = false;
  const CommonOptions* common = nullptr;
  std::string text;
};

/// Whether a path is that of such a result.
[[nodiscard]] bool is_query_result(std::string_view path);
}  // namespace whorl::cli
