#pragma once
#include <mutex>

#include "whorl/sequence/search/funnel.hpp"
#include "whorl/sequence/search/gapped.hpp"
#include "whorl/sequence/search/seeder.hpp"

namespace whorl::search {
/// What a task gives.
struct Harvest {
  Funnel funnel;
  std::vector<Seedability> seedability;  ///< Of the batch's queries, from its first task.
  std::vector<Alignment> alignments;
  std::vector<Block> blocks;  ///< If they are wanted.

  void write(ByteWriter& writer) const;
  static Harvest read(ByteReader& reader);
};

/// The search cut into tiles: each a batch of queries against a chunk of the database. A tile has
/// the alignments of the seeds that begin in it, however far they reach. A task is a few tiles of
/// one batch. None of this depends on the threads or ranks.
class Tiles {
 public:
  Tiles(const Context& context, const Rules& rules, const Strands& strands,
        std::vector<Range> batches);
  ~Tiles();

  [[nodiscard]] std::size_t tasks() const { return batches_.size() * tasks_per_batch_; }
  [[nodiscard]] Range letters_of(std::size_t task) const {
    return batches_[task / tasks_per_batch_];
  }
  [[nodiscard]] bool ends_its_batch(std::size_t task) const {
    return (task + 1) % tasks_per_batch_ == 0;
  }
  /// For many threads at once.
  [[nodiscard]] Harvest search(std::size_t task, std::size_t thread);

 private:
  struct Shared {
    std::mutex building;
    std::weak_ptr<const Batch> batch;
  };
  /// A seeder, and the batch that it is for.
  struct Scanner {
    std::shared_ptr<const Batch> batch;
    std::unique_ptr<Seeder> seeder;

    void clear() {
      seeder.reset();
      batch.reset();
    }
  };
  struct Worker;

  void take_batch(Worker& worker, std::size_t index);
  void pause() const;
  [[nodiscard]] std::vector<Seed> scan(Worker& worker, std::size_t first, std::size_t blocks,
                                       Funnel& funnel);
  void find_ungapped(Worker& worker, Range chunk, Funnel& funnel);

  const Context& context_;
  const Rules& rules_;
  const Strands& strands_;
  std::vector<Range> batches_;
  std::size_t chunks_;
  std::size_t tasks_per_batch_;
  std::vector<Shared> shared_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::mutex gpu_turn_;
  Scanner on_gpu_;
};
}  // namespace whorl::search
