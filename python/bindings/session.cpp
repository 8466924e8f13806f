#include "session.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <csignal>
#include <cstdlib>

#include "whorl/io/urls.hpp"

namespace whorl::python {
namespace {
Cluster* joined = nullptr;

Cluster& world() {
  if (joined != nullptr) return *joined;
  joined = new Cluster(Cluster::join());
  // A rank that leaves with an error must not wait for the others: the launcher then ends them.
  on_exit(
      [](int status, void*) {
        if (status == 0) joined->finish();
      },
      nullptr);
  return *joined;
}

std::size_t budget_of(const std::string& size, std::string_view option) {
  return size.empty() ? 0 : parse_memory_size(size, option);
}
}  // namespace

Session::Session(std::size_t threads, const std::string& memory, const std::string& checkpoint,
                 double checkpoint_every, bool verbose, bool distributed, const std::string& device,
                 const std::string& gpu_memory)
    : Terminal(!verbose) {
  Cluster& cluster = distributed ? world() : alone_;
  const nb::gil_scoped_release released;
  context_.emplace(cluster, Resources{.threads = threads,
                                      .memory_bytes = budget_of(memory, "memory"),
                                      .observer = this,
                                      .checkpoint = {checkpoint, checkpoint_every},
                                      .wants_stop = [this] { return has_python_raised(); },
                                      .device = device_named(device),
                                      .gpu_memory_bytes = budget_of(gpu_memory, "gpu_memory")});
}

Context& Session::context() {
  if (!context_) throw Error("the session is closed");
  return *context_;
}

void Session::run_briefly(const std::function<void(Context&)>& work) {
  if (Gpu* gpu = context().gpu()) {
    gpu->serve_this_thread();
    return work(context());
  }
  const nb::gil_scoped_release released;
  work(context());
}

void Session::run(const std::function<void(Context&)>& work) {
  try {
    const nb::gil_scoped_release released;
    work(context());
  } catch (const Interrupted& stop) {
    // The checkpoint is saved, and now the signal may do what it would have done.
    if (stop.signal() > 0) std::raise(stop.signal());
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!raised_) throw;
  }
  if (raised_) throw nb::python_error(*raised_);
}

std::vector<std::pair<std::string, bool>> Session::close() {
  clear_bar();
  context_.reset();
  io::forget_objects();
  raised_.reset();
  return std::move(messages_);
}

bool Session::has_python_raised() {
  if (has_raised_ || std::this_thread::get_id() != caller_) return has_raised_;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_check_) return false;
  next_check_ = now + std::chrono::milliseconds(100);
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) raised_.emplace();
  return has_raised_ = raised_.has_value();
}

void bind_session(nb::module_& module) {
  nb::class_<Session>(module, "Session")
      .def(nb::init<std::size_t, const std::string&, const std::string&, double, bool, bool,
                    const std::string&, const std::string&>())
      .def("close", &Session::close)
      .def("gather",
           [](Session& session, const std::string& text) {
             std::vector<std::string> texts;
             session.run([&](Context& context) { texts = context.cluster().allgather(text); });
             return texts;
           })
      .def("agree", [](Session& session, const std::string& fault) {
        session.run([&](Context& context) {
          context.cluster().together([&] {
            if (!fault.empty()) throw InputError(fault);
          });
        });
      });
  module.def("world", [] { return std::pair(world().rank(), world().size()); });
  module.def("abandon_world", [] {
    if (joined != nullptr) joined->fail(1, [] {});
  });
}
}  // namespace whorl::python
