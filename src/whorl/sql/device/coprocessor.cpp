#include "whorl/sql/device/coprocessor.hpp"

#include <chrono>
#include <cmath>
#include <numeric>

#include "whorl/primitives/sort.hpp"
#include "whorl/sql/device/segment.hpp"

namespace whorl::sql {
namespace {
constexpr double work_to_sort_a_row = 24;
constexpr std::size_t bytes_to_sort_a_row = 32;
/// Less takes a CPU some milliseconds, which measuring the rates would never repay.
constexpr double least_work = 2e7;

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
}  // namespace

bool is_in_share(std::size_t morsel, double share) {
  return std::ceil(static_cast<double>(morsel + 1) * share) >
         std::ceil(static_cast<double>(morsel) * share);
}

Coprocessor::Coprocessor(const Context& context, GpuOptions options, bool times_copies)
    : context_(context), options_(options), times_copies_(times_copies), workshop_(*context.gpu()) {
  workshop_.gpu.require_room(Segment::least_budget, "a query");
}

std::unique_lock<std::mutex> Coprocessor::take_turn() {
  std::unique_lock lock(mutex_);
  workshop_.gpu.serve_this_thread();
  return lock;
}

void Coprocessor::add(Flow& flow, Flow::Stage stage, device::StepPointer step,
                      const Columns& inputs) {
  if (!step) {
    return flow.then([this, of_node = flow.node, stage = std::move(stage)](const Batch& batch,
                                                                           const Emit& emit) {
      count(of_node, batch.rows, false);
      return stage(batch, emit);
    });
  }
  if (!flow.segment) Segment::start(*this, flow);
  flow.segment->add(
      {flow.node, std::move(stage), std::move(step), inputs, flow.columns, flow.rows});
}

device::Placement Coprocessor::place(std::span<const device::Cost> steps) {
  double work = 0;
  for (const device::Cost& step : steps) work += step.work;
  if (options_.takes_all)
    return work > 0 ? device::Placement{{0, steps.size()}, 1} : device::Placement{};
  if (!options_.rates && work < least_work) return {};
  if (!options_.rates) options_.rates = calibrate();
  return device::place(steps, *options_.rates);
}

// Each figure is the better of two tries. One thread stands for all, since a loop over them can't
// start within another's task.
device::Rates Coprocessor::calibrate() {
  Gpu& gpu = workshop_.gpu;
  const std::size_t count =
      std::clamp<std::size_t>(gpu.free_bytes() / (2 * bytes_to_sort_a_row), 1, 1 << 18);
  std::vector<std::uint64_t> words(count);
  std::vector<std::uint32_t> rows(count);
  const device::Words words_there(gpu, count);
  const device::Numbers rows_there = to_gpu(gpu, rows);
  const Threads alone(1);
  device::Rates rates;
  const auto measure = [&](double& rate, double amount, const std::function<void()>& work) {
    rate = std::max(rate, amount / seconds_of([&] { work(), gpu.wait(); }));
  };
  for (int attempt = 0; attempt < 2; ++attempt) {
    for (std::size_t at = 0; at < count; ++at) words[at] = at * 0x9e3779b97f4a7c15;
    const auto size = static_cast<double>(count);
    measure(rates.uploaded_bytes, 8 * size,
            [&] { gpu.upload(std::as_bytes(std::span(words)), words_there.data()); });
    measure(rates.downloaded_bytes, 8 * size,
            [&] { gpu.download(words_there.data(), std::as_writable_bytes(std::span(words))); });
    measure(rates.gpu_work, work_to_sort_a_row * size,
            [&] { primitives::sort_pairs(gpu, words_there, rows_there); });
    measure(rates.cpu_work,
            work_to_sort_a_row * size * static_cast<double>(context_.threads().count()),
            [&] { primitives::sort_pairs(alone, words, rows); });
    measure(rates.starts, 0.25, [&] { std::ignore = workshop_.take_trouble(); });
  }
  return rates;
}

bool Coprocessor::repays(const device::Cost& step) {
  const auto turn = take_turn();
  return place({&step, 1}).share > 0;
}

double Coprocessor::share_of_sorting(double rows, double bins) {
  const auto turn = take_turn();
  return place(std::array{device::Cost{work_to_sort_a_row * rows, 12 * rows, 12 * rows, 0, bins}})
      .share;
}

bool Coprocessor::sort_pairs(std::span<std::uint64_t> words, std::span<std::uint32_t> rows) {
  std::size_t chunk = 0;
  {
    const auto turn = take_turn();
    chunk =
        (workshop_.gpu.free_bytes() - std::min(workshop_.gpu.free_bytes(), Segment::spare_bytes)) /
        bytes_to_sort_a_row;
    if (chunk < 256) return false;
    for (std::size_t first = 0; first < rows.size(); first += chunk) {
      const std::size_t count = std::min(chunk, rows.size() - first);
      sort_there(words.subspan(first, count), rows.subspan(first, count));
    }
  }
  if (chunk >= rows.size()) return true;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> pairs;
  for (std::size_t at = 0; at < rows.size(); ++at) pairs.emplace_back(words[at], rows[at]);
  for (; chunk < pairs.size(); chunk *= 2) {
    for (std::size_t first = 0; first + chunk < pairs.size(); first += 2 * chunk)
      std::inplace_merge(&pairs[first], &pairs[first + chunk],
                         pairs.data() + std::min(first + 2 * chunk, pairs.size()));
  }
  for (std::size_t at = 0; at < rows.size(); ++at) std::tie(words[at], rows[at]) = pairs[at];
  return true;
}

void Coprocessor::sort_there(std::span<std::uint64_t> words, std::span<std::uint32_t> rows) {
  Gpu& gpu = workshop_.gpu;
  device::Words words_there;
  device::Numbers rows_there;
  copying([&] { words_there = to_gpu(gpu, words), rows_there = to_gpu(gpu, rows); });
  primitives::sort_pairs(gpu, words_there, rows_there);
  copying([&] {
    gpu.download(words_there.data(), std::as_writable_bytes(words));
    gpu.download(rows_there.data(), std::as_writable_bytes(rows));
  });
}

void Coprocessor::copying(const std::function<void()>& copy) {
  if (!times_copies_) return copy();
  workshop_.gpu.wait();
  copying_seconds_ += seconds_of([&] { copy(), workshop_.gpu.wait(); });
}

void Coprocessor::count(const Node* of_node, std::size_t rows, bool is_on_gpu) {
  const std::scoped_lock lock(rows_mutex_);
  (is_on_gpu ? rows_[of_node].on_gpu : rows_[of_node].on_cpu) += rows;
}
}  // namespace whorl::sql
