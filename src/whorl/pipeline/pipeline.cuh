#pragma once
/// Pipelines on a Gpu, for .cu files. The modules' pointers are to its memory.
///
/// A node with a queue, and all that it calls, is one kernel with a thread for each item. That runs
/// once to count what each item gives. A scan then tells every output its place, and the items that
/// gave any run again to write those that the next queue has room for. So outputs keep their order,
/// and no gain can overflow a queue.
#include "whorl/pipeline/plan.hpp"
#include "whorl/primitives/primitives.cuh"

namespace whorl::pipeline {
namespace detail {
/// Some outputs for one stage, and where they go.
struct Window {
  std::size_t stage = 0;  ///< 0: none, as this is the count.
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  void* items = nullptr;
};

/// One thread's way through a kernel's stages, which are numbered from its first.
template <std::size_t stages>
struct Walk {
  Cuts cuts = 0;
  Window window;
  std::uint64_t position = 0;
  std::uint64_t reached[stages] = {};
};

template <class Graph, std::size_t number, class Way>
struct Emit {
  using In = typename Graph::In;

  WHORL_PORTABLE void operator()(const In& item) const {
    ++walk.reached[number];
    if (walk.window.stage == number) {
      const std::uint64_t at = walk.position++;
      if (walk.window.first <= at && at < walk.window.end)
        static_cast<In*>(walk.window.items)[at - walk.window.first] = item;
    } else if constexpr (!IsSink<Graph>) {
      if ((walk.cuts >> number & 1) == 0) call(item);
    }
  }
  WHORL_PORTABLE void keep_if(bool is_kept, const In& item) const {
    if (is_kept) (*this)(item);
  }

  WHORL_PORTABLE void call(const In& item) const {
    call(item, std::make_index_sequence<std::tuple_size_v<decltype(graph.children)>>{});
  }
  template <std::size_t... child>
  WHORL_PORTABLE void call(const In& item, std::index_sequence<child...> /*children*/) const {
    graph.module(item, Emit<std::tuple_element_t<child, decltype(graph.children)>,
                            number + Graph::template offset<child>, Way>{
                           std::get<child>(graph.children), walk}...);
  }

  const Graph& graph;
  Way& walk;
};

template <class In>
struct Numbers {
  WHORL_PORTABLE In operator[](std::size_t index) const { return In{first + index}; }
  std::size_t first;
};

template <class Graph, class Items>
struct Kernel {
  WHORL_DEVICE void operator()(std::size_t index) const {
    Walk<Graph::size> walk{cuts, window};
    if (window.stage != 0) {
      const std::uint64_t* const places = counts_of(window.stage);
      walk.position = index == 0 ? 0 : places[index - 1];
      if (places[index] == walk.position || places[index] <= window.first ||
          walk.position >= window.end)
        return;
    }
    Emit<Graph, 0, Walk<Graph::size>>{graph, walk}.call(items[index]);
    if (window.stage != 0) return;
    WHORL_UNROLL
    for (std::size_t stage = 1; stage < Graph::size; ++stage)
      counts_of(stage)[index] = walk.reached[stage];
  }
  /// For each item, how many reach a stage; after the scan, with those of the items before.
  [[nodiscard]] WHORL_PORTABLE std::uint64_t* counts_of(std::size_t stage) const {
    return counts + (stage - 1) * size;
  }

  Graph graph;
  Items items;
  std::size_t size;
  Cuts cuts;
  std::uint64_t* counts;
  Window window;
};

/// What the stages share.
struct Setting {
  Gpu* gpu = nullptr;
  std::size_t capacity = 0;  ///< Of every queue.
};

template <class T>
class GpuQueue {
 public:
  explicit GpuQueue(Setting setting) : gpu_(*setting.gpu), items_(gpu_, setting.capacity) {}

  /// Has the `kernel` write its `total` outputs for a `stage`, and calls `empty` whenever it is
  /// full.
  template <class Writer, class Empty>
  void fill(Writer kernel, std::size_t stage, std::uint64_t total, const Empty& empty) {
    for (std::uint64_t done = 0; done < total; done = kernel.window.end) {
      kernel.window = {stage, done, std::min<std::uint64_t>(total, done + items_.size() - held_),
                       items_.data() + held_};
      simt::launch_each(gpu_, kernel.size, kernel);
      held_ += kernel.window.end - done;
      if (held_ == items_.size()) empty();
    }
  }
  [[nodiscard]] std::span<const T> take() { return items_.first(std::exchange(held_, 0)); }

 private:
  Gpu& gpu_;
  GpuBuffer<T> items_;
  std::size_t held_ = 0;
};

template <class Graph>
class GpuStage;

template <class T>
class GpuStage<Sink<T>> {
 public:
  static constexpr std::size_t bytes_per_item = sizeof(T);

  GpuStage(const Sink<T>& /*sink*/, Place place, Setting setting)
      : figures_(place.figures), gpu_(*setting.gpu), queue_(setting) {}

  template <class Writer>
  void receive(const Writer& kernel, std::size_t stage, std::uint64_t total) {
    figures_->items_in += total;
    queue_.fill(kernel, stage, total, [this] { flush(); });
  }
  void cut(Cuts /*cuts*/) {}
  void flush() {
    const std::vector<T> more = to_host(gpu_, queue_.take());
    items_.insert(items_.end(), more.begin(), more.end());
  }
  std::tuple<std::vector<T>> take() { return std::exchange(items_, {}); }

 private:
  StageFigures* figures_;
  Gpu& gpu_;
  GpuQueue<T> queue_;
  std::vector<T> items_;
};

template <class Module, class... Children>
class GpuStage<Node<Module, Children...>> {
 public:
  using Graph = Node<Module, Children...>;
  using In = typename Module::In;
  /// Of its queue and its counts, and those of its descendants.
  static constexpr std::size_t bytes_per_item =
      ((sizeof(In) + 8 * Graph::size) + ... + GpuStage<Children>::bytes_per_item);

  GpuStage(const Graph& graph, Place place, Setting setting)
      : GpuStage(graph, place, setting, std::index_sequence_for<Children...>{}) {}

  /// Takes the `total` items that a kernel has counted for it, as that kernel's `stage`.
  template <class Writer>
  void receive(const Writer& kernel, std::size_t stage, std::uint64_t total) {
    if ((cuts_ & 1) == 0) return pass_on(kernel, stage, total);
    place_.figures->queued += total;
    queue_.fill(kernel, stage, total, [this] { flush_queue(); });
  }

  template <class Items>
  void fire(Items items, std::size_t size) {
    if (size == 0) return;
    const Stopwatch stopwatch(*place_.figures, *place_.running);
    const GpuBuffer<std::uint64_t> counts(gpu_, (Graph::size - 1) * size);
    const Kernel<Graph, Items> kernel{graph_, items, size, cuts_, counts.data(), {}};
    simt::launch_each(gpu_, size, kernel);
    pass_on(kernel, 0, size);
  }

  void cut(Cuts cuts) {
    cuts_ = cuts;
    for_children<Graph>(children_,
                        [&](auto& child, std::size_t offset) { child.cut(cuts >> offset); });
  }
  void flush() {
    flush_queue();
    for_children<Graph>(children_, [](auto& child, std::size_t) { child.flush(); });
  }
  auto take() {
    return std::apply([](auto&... child) { return std::tuple_cat(child.take()...); }, children_);
  }

 private:
  template <std::size_t... child>
  GpuStage(const Graph& graph, Place place, Setting setting,
           std::index_sequence<child...> /*children*/)
      : graph_(graph),
        place_(place),
        gpu_(*setting.gpu),
        queue_(setting),
        children_(GpuStage<Children>(std::get<child>(graph.children),
                                     place + Graph::template offset<child>, setting)...) {}

  void flush_queue() {
    const std::span<const In> items = queue_.take();
    fire(items.data(), items.size());
  }

  /// For a stage that the kernel has run.
  template <class Writer>
  void pass_on(const Writer& kernel, std::size_t stage, std::uint64_t total) {
    place_.figures->items_in += total;
    place_.figures->lanes += round_up(kernel.size, simt::warp_lanes);
    for_children<Graph>(children_, [&](auto& child, std::size_t offset) {
      const std::span counts(kernel.counts_of(stage + offset), kernel.size);
      child.receive(kernel, stage + offset,
                    total == 0 ? 0 : primitives::inclusive_scan(gpu_, counts, counts));
    });
  }

  Graph graph_;
  Place place_;
  Gpu& gpu_;
  Cuts cuts_ = 0;
  GpuQueue<In> queue_;
  std::tuple<GpuStage<Children>...> children_;
};
}  // namespace detail

/// As Pipeline, with the same results. Its queues take up to half of the GPU's free budget.
template <class Graph>
class GpuPipeline {
 public:
  GpuPipeline(Gpu& gpu, const Graph& graph, Topology topology = Topology::automatic)
      : capacity_(capacity_on(gpu)),
        plan_(graph, topology, capacity_),
        first_(graph, {plan_.figures().data(), &running_}, {&gpu, capacity_}) {}
  GpuPipeline(const GpuPipeline&) = delete;
  GpuPipeline& operator=(const GpuPipeline&) = delete;

  auto run(Range inputs) {
    plan_.run(inputs, [&](Range part, Cuts cuts) {
      const auto start = std::chrono::steady_clock::now();
      first_.cut(cuts);
      for (std::size_t first = part.begin; first < part.end; first += capacity_) {
        first_.fire(detail::Numbers<typename Graph::In>{first},
                    std::min(capacity_, part.end - first));
      }
      first_.flush();
      return detail::seconds_since(start);
    });
    return first_.take();
  }

  [[nodiscard]] const Plan& plan() const { return plan_; }

 private:
  static std::size_t capacity_on(const Gpu& gpu) {
    const std::size_t warps =
        gpu.free_bytes() / 2 / detail::GpuStage<Graph>::bytes_per_item / simt::warp_lanes;
    return std::clamp<std::size_t>(warps, 1, 1 << 15) * simt::warp_lanes;
  }

  std::size_t capacity_;
  Plan plan_;
  StageFigures* running_ = nullptr;
  detail::GpuStage<Graph> first_;
};
}  // namespace whorl::pipeline
