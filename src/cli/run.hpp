#pragma once
#include <chrono>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "cli/options.hpp"
#include "whorl/pipeline/plan.hpp"
#include "whorl/report/page.hpp"
#include "whorl/report/terminal.hpp"
#include "whorl/runtime/context.hpp"
#include "whorl/storage/output_file.hpp"

namespace whorl::elastic {
class Submission;
}

namespace whorl::cli {
/// A command's own entries in --summary. A name such as "stages/0/seconds" is nested.
using Figures =
    std::vector<std::pair<std::string, std::variant<bool, std::int64_t, double, std::string>>>;
[[nodiscard]] inline std::int64_t whole(std::size_t count) {
  return static_cast<std::int64_t>(count);
}

/// Adds a pipeline's. Without `cuts`, a stage has a queue if items have waited there.
void add_stages(std::span<const pipeline::StageFigures> stages, std::optional<pipeline::Cuts> cuts,
                Figures& figures);

/// What every command does around its analysis. It goes through three phases: it opens the outputs
/// and reads, computes, and writes. All members are collective.
class Run {
 public:
  Run(Cluster& cluster, const CommonOptions& options);

  [[nodiscard]] Context& context() { return context_; }
  /// Null without --queue.
  [[nodiscard]] elastic::Submission* submission() const { return submission_.get(); }

  /// Call it before reading, so that a wrong name costs no work. An empty path is standard output.
  /// `what` it is goes into the closing lines.
  [[nodiscard]] OutputFile& open_table(const std::string& what, const std::string& path,
                                       bool has_text_column = false);
  /// The same for a file of any name.
  OutputFile& open(const std::string& what, const std::string& path);
  /// What titles call an input.
  [[nodiscard]] static std::string title_of(const std::string& path);
  /// Refuses an output that would replace this input.
  void protect(const std::string& input) const;

  void start_computing();
  /// For a command whose phases take turns: does `work`, and counts its time as computing. Not
  /// collective.
  void compute(const std::function<void()>& work);
  void start_writing();
  /// Not collective.
  void clear_bar() { terminal_.clear_bar(); }
  /// A line for a person, unless the run is quiet. Not collective.
  void say(const std::string& line) {
    if (context_.cluster().is_root()) terminal_.status(line);
  }
  /// The file of --model, or null.
  [[nodiscard]] OutputFile* model() const { return model_; }
  [[nodiscard]] bool wants_report() const { return report_ != nullptr; }
  /// `make_page` is called on the root.
  void write_report(const std::function<report::Page()>& make_page);
  /// Writes the summary, gives all outputs their names, and says what was done.
  void finish(const Figures& figures, const std::string& outcome);

 private:
  [[nodiscard]] std::vector<OutputFile*> all_outputs();
  double end_phase();

  report::Terminal terminal_;
  std::shared_ptr<elastic::Submission> submission_;
  Context context_;
  std::deque<OutputFile> outputs_;
  std::vector<std::string> contents_;  // Of each output.
  OutputFile* summary_ = nullptr;
  OutputFile* model_ = nullptr;
  OutputFile* report_ = nullptr;
  bool prints_a_table_ = false;
  std::string command_line_;
  std::chrono::steady_clock::time_point phase_start_ = std::chrono::steady_clock::now();
  double read_seconds_ = 0;
  double compute_seconds_ = 0;
};
}  // namespace whorl::cli
