#pragma once
#include <span>

#include "whorl/core/buffer.hpp"
#include "whorl/pipeline/plan.hpp"

namespace whorl::pipeline {
namespace detail {
/// A node at work. It is also what its parent emits to.
template <class Graph>
class Stage;

template <class T>
class Stage<Sink<T>> {
 public:
  Stage(const Sink<T>& /*sink*/, Place place) : figures_(place.figures) {}

  void operator()(const T& item) { items_.push_back(item); }
  void keep_if(bool is_kept, const T& item) {
    if (is_kept) items_.push_back(item);
  }

  void cut(Cuts /*cuts*/) {}
  void offer_lanes(std::size_t /*lanes*/) {}
  void flush() {}
  void count() { figures_->items_in = taken_ + items_.size(); }
  std::tuple<std::vector<T>> take() {
    taken_ += items_.size();
    return std::exchange(items_, {});
  }

 private:
  StageFigures* figures_;
  std::vector<T> items_;
  std::size_t taken_ = 0;
};

template <class Module, class... Children>
class Stage<Node<Module, Children...>> {
 public:
  using Graph = Node<Module, Children...>;
  using In = typename Module::In;

  Stage(const Graph& graph, Place place)
      : Stage(graph, place, std::index_sequence_for<Children...>{}) {}

  [[gnu::always_inline]] void operator()(const In& item) { keep_if(true, item); }
  /// Into a queue it takes no branch on `is_kept`.
  [[gnu::always_inline]] void keep_if(bool is_kept, const In& item) {
    if (next_ != nullptr) {
      *next_ = item;
      next_ += is_kept ? 1 : 0;
      if (next_ == end_) [[unlikely]]
        flush_queue();
    } else if (is_kept) {
      ++items_in_;
      call(item);
    }
  }

  /// For the first node.
  void feed(Range inputs) {
    const Stopwatch stopwatch(*place_.figures, *place_.running);
    for (std::size_t first = inputs.begin; first < inputs.end; first += run_items) {
      const std::span items(queue_.data(), std::min(run_items, inputs.end - first));
      for (std::size_t input = first; In& item : items) item = In{input++};
      fire(items);
    }
    note_runs(inputs.size());
  }

  /// The queues must be empty.
  void cut(Cuts cuts) {
    next_ = (cuts & 1) != 0 ? queue_.data() : nullptr;
    for_children<Graph>(children_,
                        [&](auto& child, std::size_t offset) { child.cut(cuts >> offset); });
  }
  void offer_lanes(std::size_t lanes) {
    if (next_ == nullptr) add_lanes(lanes);
  }
  void flush() {
    if (next_ != nullptr) flush_queue();
    for_children<Graph>(children_, [](auto& child, std::size_t) { child.flush(); });
  }
  void count() {
    place_.figures->items_in += std::exchange(items_in_, 0);
    for_children<Graph>(children_, [](auto& child, std::size_t) { child.count(); });
  }
  auto take() {
    return std::apply([](auto&... child) { return std::tuple_cat(child.take()...); }, children_);
  }

 private:
  template <std::size_t... child>
  Stage(const Graph& graph, Place place, std::index_sequence<child...> /*children*/)
      : module_(graph.module),
        place_(place),
        children_(Stage<Children>(std::get<child>(graph.children),
                                  place + Graph::template offset<child>)...),
        // A few queues fit the first-level cache together.
        queue_(round_up(divide_up(8192, sizeof(In)), run_items)),
        end_(queue_.end()) {}

  [[gnu::always_inline]] void call(const In& item) {
    call(item, std::index_sequence_for<Children...>{});
  }
  template <std::size_t... child>
  [[gnu::always_inline]] void call(const In& item, std::index_sequence<child...> /*children*/) {
    std::as_const(module_)(item, std::get<child>(children_)...);
  }

  /// The stage that filled the queue waits in the middle of its item, so no gain can overflow it.
  [[gnu::noinline]] void flush_queue() {
    const Stopwatch stopwatch(*place_.figures, *place_.running);
    const std::span<const In> items(queue_.data(), std::exchange(next_, queue_.data()));
    fire(items);
    place_.figures->queued += items.size();
    note_runs(items.size());
  }

  void fire(std::span<const In> items) {
    if constexpr (requires(const Module& module, Stage<Children>&... child) {
                    module.run(items, child...);
                  }) {
      for (std::size_t done = 0; done < items.size(); done += run_items) {
        const auto some = items.subspan(done, std::min(run_items, items.size() - done));
        std::apply([&](auto&... child) { std::as_const(module_).run(some, child...); }, children_);
      }
    } else {
      for (const In& item : items) call(item);
    }
  }

  void note_runs(std::size_t items) {
    items_in_ += items;
    add_lanes(round_up(items, run_items));
  }
  void add_lanes(std::size_t lanes) {
    place_.figures->lanes += lanes;
    for_children<Graph>(children_, [&](auto& child, std::size_t) { child.offer_lanes(lanes); });
  }

  Module module_;
  Place place_;
  std::tuple<Stage<Children>...> children_;
  Buffer<In> queue_;
  In* next_ = nullptr;  // Null while it has no queue.
  In* end_;
  std::uint64_t items_in_ = 0;
};
}  // namespace detail

/// A graph on one thread of the CPU. Give each thread its own, and each of them parts of the input.
template <class Graph>
class Pipeline {
 public:
  /// `trial_inputs` should take some tens of microseconds.
  explicit Pipeline(const Graph& graph, Topology topology = Topology::automatic,
                    std::size_t trial_inputs = 1 << 14)
      : plan_(graph, topology, trial_inputs), first_(graph, {plan_.figures().data(), &running_}) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  /// Gives the first node each number among the `inputs`. Returns a tuple with a vector for each
  /// sink, in the order that nested loops would give. Throws UsageError if a node has exceeded its
  /// gain on average. After any exception the pipeline is of no more use.
  auto run(Range inputs) {
    plan_.run(inputs, [&](Range part, Cuts cuts) {
      const auto start = std::chrono::steady_clock::now();
      first_.cut(cuts);
      first_.feed(part);
      first_.flush();
      first_.count();
      return detail::seconds_since(start);
    });
    return first_.take();
  }

  [[nodiscard]] const Plan& plan() const { return plan_; }

 private:
  Plan plan_;
  StageFigures* running_ = nullptr;
  detail::Stage<Graph> first_;
};
}  // namespace whorl::pipeline
