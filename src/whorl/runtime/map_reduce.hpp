#pragma once
#include <concepts>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "whorl/cluster/collectives.hpp"
#include "whorl/cluster/key_value_table.hpp"
#include "whorl/runtime/iterate.hpp"

namespace whorl {
/// An iterative MapReduce program. `Pairs` is a KeyValueTable, whose combiner is the map-side one.
///
/// - `load(block)` returns a block's static data. It is called once, and the data is cached.
/// - `map(model, data, pairs)` inserts a pure function of the model and one block's data.
/// - `reduce(model, key, value)` gets a key's value over all blocks, on the rank that owns the key.
/// - `merge(model, outputs)` gets all reduce outputs as a std::map, on the root, and returns the
///   next model, which is broadcast.
/// - `done(before, after)` is the stop test.
template <class Program>
concept MapReduceProgram = requires(const Program& program, const typename Program::Model& model,
                                    const Block& block, typename Program::Pairs& pairs) {
  program.map(model, program.load(block), pairs);
  { program.done(model, model) } -> std::convertible_to<bool>;
};

namespace detail {
template <MapReduceProgram Program>
class MapReduceJob {
 public:
  using Model = Program::Model;
  using Result = Program::Pairs;

  MapReduceJob(Context& context, const Program& program, const Blocks& blocks)
      : context_(&context), program_(&program), blocks_(blocks), cache_(blocks.size()) {}

  [[nodiscard]] const Blocks& blocks() const { return blocks_; }

  void map(const Model& model, const Block& block, Result& pairs) {
    auto& data = cache_[block.index];
    if (!data) data.emplace(program_->load(block));
    program_->map(model, std::as_const(*data), pairs);
  }

  Verdict collect(Result pairs, Model& model) {
    Cluster& cluster = context_->cluster();
    regroup(cluster, pairs);
    Outputs outputs = reduce_owned(model, pairs);
    reduce(cluster, outputs);

    Verdict verdict = Verdict::go_on;
    cluster.together([&] {
      if (!cluster.is_root()) return;
      std::map<Key, Output> all;
      for (auto& partition : outputs.partitions()) all.merge(partition.second);
      Model next = program_->merge(std::as_const(model), std::as_const(all));
      if (program_->done(model, next)) verdict = Verdict::stop;
      model = std::move(next);
    });
    cluster.broadcast(model);
    cluster.broadcast(verdict);
    return verdict;
  }

 private:
  using Key = Result::Payload::key_type;
  using Value = Result::Payload::mapped_type;
  using Data = decltype(std::declval<const Program&>().load(Block{}));
  using Output = decltype(std::declval<const Program&>().reduce(
      std::declval<const Model&>(), std::declval<const Key&>(), std::declval<const Value&>()));
  using Outputs = Table<std::map<Key, Output>, NeverCombined>;

  Outputs reduce_owned(const Model& model, const Result& pairs) {
    const auto ids = pairs.ids();
    return map_blocks<Outputs>(
        *context_, Blocks({0, ids.size()}, 1), [&](const Block& block, Outputs& outputs) {
          const PartitionId id = ids[block.index];
          for (const auto& [key, value] : pairs.partitions().at(id)) {
            outputs.partitions()[id].emplace(key, program_->reduce(model, key, value));
          }
        });
  }

  Context* context_;
  const Program* program_;
  Blocks blocks_;
  std::vector<std::optional<Data>> cache_;
};
}  // namespace detail

/// Collective. Runs `program` from the root's `model`, and leaves the last model on every rank.
template <MapReduceProgram Program>
Outcome map_reduce(Context& context, const Program& program, const Blocks& blocks,
                   typename Program::Model& model, const Schedule& schedule) {
  context.cluster().broadcast(model);
  detail::MapReduceJob job(context, program, blocks);
  return iterate(context, job, model, schedule);
}
}  // namespace whorl
