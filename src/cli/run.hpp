#pragma once
#include <chrono>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "cli/options.hpp"
#include "cli/terminal.hpp"
#include "whorl/io/output_file.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl::cli {
/// A command's own entries in --summary.
using Figures = std::vector<std::pair<std::string, std::variant<bool, std::int64_t, double>>>;

/// What every command does around its analysis. It goes through three phases: it opens the outputs
/// and reads, computes, and writes. All members are collective.
class Run {
 public:
  Run(Cluster& cluster, const CommonOptions& options);

  [[nodiscard]] Context& context() { return context_; }

  /// Call it before reading, so that a wrong name costs no work. An empty path is standard output.
  [[nodiscard]] io::OutputFile& open_table(const std::string& path, bool has_text_column = false);
  /// Refuses an output that would replace this input.
  void protect(const std::string& input) const;

  void start_computing();
  void start_writing();
  /// Writes the summary, gives all outputs their names, and says what was done.
  void finish(const Figures& figures, const std::string& outcome);

 private:
  io::OutputFile& open(const std::string& path);
  [[nodiscard]] std::vector<io::OutputFile*> all_outputs();
  double end_phase();

  Terminal terminal_;
  Context context_;
  std::deque<io::OutputFile> outputs_;
  io::OutputFile* summary_ = nullptr;
  std::chrono::steady_clock::time_point phase_start_ = std::chrono::steady_clock::now();
  double read_seconds_ = 0;
  double compute_seconds_ = 0;
};
}  // namespace whorl::cli
