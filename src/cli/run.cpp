#include "cli/run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "whorl/core/error.hpp"
#include "whorl/core/machine.hpp"
#include "whorl/core/simd.hpp"
#include "whorl/core/version.hpp"
#include "whorl/io/table_writer.hpp"

namespace whorl::cli {
Run::Run(Cluster& cluster, const CommonOptions& options)
    : terminal_(options.quiet),
      context_(cluster, {options.threads, options.memory_bytes, &terminal_}) {
  if (options.device == "cuda") throw Error("--device cuda: this build of Whorl has no CUDA code");
  if (!options.summary.empty()) summary_ = &open(options.summary);
}

io::OutputFile& Run::open_table(const std::string& path, bool has_text_column) {
  io::check_table_path(path, has_text_column);
  return open(path);
}

io::OutputFile& Run::open(const std::string& path) {
  outputs_.emplace_back(context_.cluster(), path);
  io::OutputFile::require_distinct(context_.cluster(), all_outputs());
  return outputs_.back();
}

std::vector<io::OutputFile*> Run::all_outputs() {
  std::vector<io::OutputFile*> files;
  for (auto& file : outputs_) files.push_back(&file);
  return files;
}

void Run::protect(const std::string& input) const {
  context_.cluster().together([&] {
    for (const auto& file : outputs_) {
      std::error_code absent;
      if (std::filesystem::equivalent(input, file.path(), absent)) {
        throw UsageError(fmt::format("{} is the input, and can't be an output too", file.path()));
      }
    }
  });
}

double Run::end_phase() {
  context_.cluster().barrier();
  const auto now = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(now - std::exchange(phase_start_, now)).count();
}

void Run::start_computing() { read_seconds_ = end_phase(); }

void Run::start_writing() {
  compute_seconds_ = end_phase();
  terminal_.clear_bar();
}

void Run::finish(const Figures& figures, const std::string& outcome) {
  Cluster& cluster = context_.cluster();
  const double write_seconds = end_phase();
  if (summary_ != nullptr) {
    nlohmann::ordered_json summary;
    for (const auto& figure : figures) {
      std::visit([&](auto value) { summary[figure.first] = value; }, figure.second);
    }
    summary["version"] = version();
    summary["threads"] = context_.threads().count();
    summary["ranks"] = cluster.size();
    summary["device"] = "cpu";
    summary["simd"] = name(active_simd());
    summary["peak_memory_bytes"] = cluster.allreduce(machine::peak_memory_bytes(), Max{});
    summary["seconds"] = {
        {"read", read_seconds_}, {"compute", compute_seconds_}, {"write", write_seconds}};
    cluster.together([&] { summary_->write(summary.dump(2) + "\n"); });
  }
  io::OutputFile::commit(cluster, all_outputs());

  if (!cluster.is_root() || outcome.empty()) return;
  terminal_.status(
      fmt::format("{} ({:.2f} s)", outcome, read_seconds_ + compute_seconds_ + write_seconds));
  std::vector<std::string> written;
  for (const auto& file : outputs_) {
    if (!file.path().empty() && file.path() != "-") written.push_back(file.path());
  }
  if (!written.empty()) terminal_.status(fmt::format("wrote {}", fmt::join(written, ", ")));
}
}  // namespace whorl::cli
