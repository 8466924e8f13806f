#pragma once
#include <atomic>
#include <optional>
#include <thread>

#include "arrays.hpp"
#include "whorl/report/terminal.hpp"
#include "whorl/runtime/context.hpp"
#include "whorl/storage/output_file.hpp"

namespace whorl::python {
/// The Context of one call from Python.
class Session : private report::Terminal {
 public:
  /// Collective if `distributed`. An empty budget is the default one.
  Session(std::size_t threads, const std::string& memory, const std::string& checkpoint,
          double checkpoint_every, bool verbose, bool distributed, const std::string& device,
          const std::string& gpu_memory);

  /// Calls work(context) without the GIL. Raises what a signal's handler raises meanwhile.
  void run(const std::function<void(Context&)>& work);

  /// For a session that is kept for many short calls, from any thread. It hears no signals, and
  /// keeps the GIL if it has a GPU, which takes one thread at a time.
  void run_briefly(const std::function<void(Context&)>& work);
  [[nodiscard]] Context& context();

  /// Ends the session. Returns what the user should hear, each with whether it is a warning.
  std::vector<std::pair<std::string, bool>> close();

 private:
  void note(std::string_view message) override { messages_.emplace_back(message, false); }
  void warning(std::string_view message) override { messages_.emplace_back(message, true); }
  bool has_python_raised();

  Cluster alone_;
  std::optional<Context> context_;
  std::vector<std::pair<std::string, bool>> messages_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point next_check_;
  std::atomic<bool> has_raised_ = false;
  std::optional<nb::python_error> raised_;
};

template <class Model>
void save_alone(const nb::bytes& path, const Model& model) {
  Cluster alone;
  OutputFile file(alone, path.c_str());
  model.write(alone, file);
  OutputFile::commit(alone, {&file});
}

void bind_session(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_align(nb::module_& module);
void bind_variants(nb::module_& module);
void bind_graph(nb::module_& module);
void bind_kmeans(nb::module_& module);
void bind_lda(nb::module_& module);
void bind_maps(nb::module_& module);
void bind_mf(nb::module_& module);
void bind_pairwise(nb::module_& module);
void bind_pls(nb::module_& module);
void bind_precision(nb::module_& module);
void bind_search(nb::module_& module);
void bind_sql(nb::module_& module);
}  // namespace whorl::python
