#include "cli/run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "cli/sql.hpp"
#include "whorl/core/descriptor.hpp"
#include "whorl/core/error.hpp"
#include "whorl/core/machine.hpp"
#include "whorl/core/simd.hpp"
#include "whorl/core/version.hpp"
#include "whorl/elastic/submission.hpp"
#include "whorl/io/table_writer.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::cli {
namespace {
std::shared_ptr<elastic::Submission> submission_for(const Cluster& cluster,
                                                    const CommonOptions& options,
                                                    Observer& observer) {
  if (options.queue.empty()) return nullptr;
  if (cluster.size() > 1) throw UsageError("--queue takes the place of mpirun");
  if (options.device == "cuda")
    throw UsageError("workers compute on the CPU, so --queue takes no --device cuda");
  if (!options.checkpoint.folder.empty())
    throw UsageError("the queue keeps a job's progress, so --queue takes no --checkpoint");
  return std::make_shared<elastic::Submission>(options.queue, options.store, options.shards,
                                               observer);
}
}  // namespace

void add_stages(std::span<const pipeline::StageFigures> stages, std::optional<pipeline::Cuts> cuts,
                Figures& figures) {
  for (std::size_t index = 0; index < stages.size(); ++index) {
    const pipeline::StageFigures& stage = stages[index];
    for (const auto& [name, value] :
         Figures{{"name", stage.name},
                 {"items_in", whole(stage.items_in)},
                 {"items_out", whole(stage.items_out)},
                 {"has_queue", cuts ? (*cuts >> index & 1) != 0 : stage.queued > 0},
                 {"queued", whole(stage.queued)},
                 {"occupancy", stage.occupancy()},
                 {"seconds", stage.seconds}}) {
      figures.emplace_back(fmt::format("stages/{}/{}", index, name), value);
    }
  }
}

Run::Run(Cluster& cluster, const CommonOptions& options)
    : terminal_(options.quiet),
      submission_(submission_for(cluster, options, terminal_)),
      context_(cluster, {.threads = options.threads,
                         .memory_bytes = options.memory_bytes,
                         .observer = &terminal_,
                         .checkpoint = options.checkpoint,
                         .device = device_named(options.device),
                         .gpu_memory_bytes = options.gpu_memory_bytes,
                         .pool = submission_.get()}),
      command_line_(without_credentials(options.command_line)) {
  if (!options.summary.empty()) summary_ = &open("summary", options.summary);
  if (!options.model.empty()) model_ = &open("model", options.model);
  if (!options.report.empty()) report_ = &open("report", options.report);
}

OutputFile& Run::open_table(const std::string& what, const std::string& path,
                            bool has_text_column) {
  io::check_table_path(path, has_text_column);
  if ((path.empty() || path == "-") && std::exchange(prints_a_table_, true)) {
    throw UsageError("only one table can go to standard output; name a file for the other");
  }
  return open(what, path);
}

OutputFile& Run::open(const std::string& what, const std::string& path) {
  contents_.push_back(what);
  outputs_.emplace_back(context_.cluster(), path);
  OutputFile::require_distinct(context_.cluster(), all_outputs());
  return outputs_.back();
}

std::vector<OutputFile*> Run::all_outputs() {
  std::vector<OutputFile*> files;
  for (auto& file : outputs_) files.push_back(&file);
  return files;
}

std::string Run::title_of(const std::string& path) {
  if (is_query_result(path)) return "the query's result";
  return path == "-" ? "standard input" : std::filesystem::path(path).filename();
}

void Run::protect(const std::string& input) const {
  context_.cluster().together([&] {
    for (const auto& file : outputs_) {
      if (are_one_file(input, file.path())) {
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

void Run::start_computing() {
  read_seconds_ += end_phase();
  if (context_.cluster().allreduce(context_.memory().has_spilled() ? 1 : 0, Max{}) == 1 &&
      context_.cluster().is_root()) {
    terminal_.status("the data doesn't fit the memory budget, so it streams from disk");
  }
}

void Run::compute(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  compute_seconds_ += seconds;
  read_seconds_ -= seconds;
}

void Run::write_report(const std::function<report::Page()>& make_page) {
  context_.cluster().together([&] {
    if (context_.cluster().is_root()) report_->write(make_page().finish(command_line_));
  });
}

void Run::start_writing() {
  compute_seconds_ += end_phase();
  terminal_.clear_bar();
}

void Run::finish(const Figures& figures, const std::string& outcome) {
  Cluster& cluster = context_.cluster();
  const double write_seconds = end_phase();
  if (summary_ != nullptr) {
    nlohmann::ordered_json summary;
    for (const auto& figure : figures) {
      std::visit(
          [&](const auto& value) {
            summary[nlohmann::ordered_json::json_pointer("/" + figure.first)] = value;
          },
          figure.second);
    }
    if (submission_) {
      summary["queue"]["attached"] = submission_->has_attached();
      for (const auto& [name, count] : submission_->counts()) summary["queue"][name] = count;
    }
    summary["resumed_from"] = context_.checkpoint().resumed_steps();
    summary["checkpoint_seconds"] = context_.checkpoint().spent_seconds();
    summary["version"] = version();
    summary["threads"] = context_.threads().count();
    summary["ranks"] = cluster.size();
    summary["device"] = context_.gpu() != nullptr ? "cuda" : "cpu";
    if (const Gpu* gpu = context_.gpu()) {
      summary["gpu"] = gpu->facts().name;
      summary["peak_gpu_memory_bytes"] = cluster.allreduce(gpu->peak_bytes(), Max{});
    }
    summary["simd"] = name(active_simd());
    summary["peak_memory_bytes"] = cluster.allreduce(machine::peak_memory_bytes(), Max{});
    summary["seconds"] = {
        {"read", read_seconds_}, {"compute", compute_seconds_}, {"write", write_seconds}};
    cluster.together([&] { summary_->write(summary.dump(2) + "\n"); });
  }
  OutputFile::commit(cluster, all_outputs());
  if (submission_) submission_->withdraw();

  if (!cluster.is_root() || outcome.empty()) return;
  const bool reader_left = std::ranges::any_of(outputs_, &OutputFile::reader_left);
  if (!reader_left)
    terminal_.status(
        fmt::format("{} ({:.2f} s)", outcome, read_seconds_ + compute_seconds_ + write_seconds));
  for (std::size_t index = outputs_.size(); index-- > 0;) {
    const std::string& path = outputs_[index].path();
    if (!names_a_descriptor(path))
      terminal_.status(fmt::format("wrote the {} to {}", contents_[index], path));
  }
}
}  // namespace whorl::cli
