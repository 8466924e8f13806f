#pragma once
#include <mutex>

#include "whorl/sequence/search/funnel.hpp"
#include "whorl/sequence/search/protein/pair_search.hpp"
#include "whorl/sequence/search/protein/tile.hpp"

namespace whorl::search::protein {
/// What a task gives.
struct Harvest {
  Funnel funnel;
  std::vector<Found> found;
  std::vector<Block> blocks;  ///< If they are wanted.

  void write(ByteWriter& writer) const;
  static Harvest read(ByteReader& reader);
};

/// The search cut into batches of queries and chunks of the database. A task is one batch against a
/// few chunks. None of this depends on the threads or ranks.
class Tiles {
 public:
  Tiles(const Context& context, const Rules& rules, const Queries& queries,
        const sequence::Residues& database);
  ~Tiles();

  [[nodiscard]] std::size_t tasks() const { return batches_.size() * tasks_per_batch_; }
  [[nodiscard]] Range queries_of(std::size_t task) const {
    return batches_[task / tasks_per_batch_];
  }
  [[nodiscard]] bool ends_its_batch(std::size_t task) const {
    return (task + 1) % tasks_per_batch_ == 0;
  }
  /// For many threads at once.
  [[nodiscard]] Harvest search(std::size_t task, std::size_t thread);

 private:
  struct Worker;

  void pause() const;
  [[nodiscard]] std::vector<Ungapped> find_ungapped(Worker& worker, Funnel& funnel);

  const Context& context_;
  const Rules& rules_;
  const Queries& queries_;
  const sequence::Residues& database_;
  std::vector<Range> chunks_;
  std::vector<Range> batches_;
  std::size_t tasks_per_batch_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::mutex gpu_turn_;
  std::unique_ptr<HitFinder> on_gpu_;
};
}  // namespace whorl::search::protein
