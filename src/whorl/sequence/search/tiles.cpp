#include "whorl/sequence/search/tiles.hpp"

namespace whorl::search {
namespace {
std::size_t count_chunks(std::size_t letters) {
  return divide_up(letters,
                   std::clamp<std::size_t>(divide_up(letters, 64), 1 << 15, max_slice_letters));
}
}  // namespace

void Harvest::write(ByteWriter& writer) const {
  writer.write(funnel);
  writer.write(seedability);
  writer.write(alignments);
  writer.write(blocks);
}

Harvest Harvest::read(ByteReader& reader) {
  return {reader.read<Funnel>(), reader.read<std::vector<Seedability>>(),
          reader.read<std::vector<Alignment>>(), reader.read<std::vector<Block>>()};
}

struct Tiles::Worker {
  explicit Worker(const Tiles& tiles)
      : hits(tiles.context_.memory()),
        gapped(tiles.rules_, tiles.strands_, tiles.context_.memory(), [this, &tiles] {
          if (++extensions % 64 == 0) tiles.pause();
        }) {}

  std::shared_ptr<const Batch> batch;
  std::shared_ptr<const Batch> ahead;
  Scanner on_cpu;
  List<UngappedHit> hits;
  GappedSearch gapped;
  std::size_t extensions = 0;
};

Tiles::Tiles(const Context& context, const Rules& rules, const Strands& strands,
             std::vector<Range> batches)
    : context_(context),
      rules_(rules),
      strands_(strands),
      batches_(std::move(batches)),
      chunks_(count_chunks(strands.subject.letters())),
      // Enough to keep many threads busy, and none long.
      tasks_per_batch_(std::min(
          chunks_, std::max({divide_up(256, std::max<std::size_t>(batches_.size(), 1)),
                             divide_up(strands.subject.letters(), 8 * max_slice_letters)}))),
      shared_(batches_.size()),
      workers_(context.threads().count()) {}

Tiles::~Tiles() = default;

void Tiles::take_batch(Worker& worker, std::size_t index) {
  const auto built = [&](std::size_t at) {
    std::shared_ptr<const Batch> batch = shared_[at].batch.lock();
    // Not make_shared, which would keep its bytes for as long as the weak pointer lives.
    if (!batch)
      shared_[at].batch = batch =
          std::make_unique<const Batch>(rules_, strands_, batches_[at], context_.memory());
    return batch;
  };
  if (worker.batch && worker.batch->parts[0] == batches_[index]) return;
  worker.on_cpu.clear();
  worker.batch.reset();
  std::unique_lock lock(shared_[index].building, std::try_to_lock);
  if (!lock) {
    // Another thread is building it, so meanwhile this one builds one that is yet to come.
    for (std::size_t at = index + 1; at < std::min(index + 8, batches_.size()) && !worker.ahead;
         ++at) {
      const std::unique_lock other(shared_[at].building, std::try_to_lock);
      if (other && shared_[at].batch.expired()) worker.ahead = built(at);
    }
    lock.lock();
  }
  worker.batch = built(index);
  if (worker.ahead && worker.ahead->parts[0].begin <= batches_[index].begin) worker.ahead.reset();
}

void Tiles::pause() const {
  context_.memory().relax();
  if (context_.is_asked_to_stop()) throw Error("the search was stopped");
}

std::vector<Seed> Tiles::scan(Worker& worker, std::size_t first, std::size_t blocks,
                              Funnel& funnel) {
  Gpu* const gpu = context_.gpu();
  std::unique_lock turn(gpu_turn_, std::defer_lock);
  if (gpu != nullptr) {
    turn.lock();
    gpu->serve_this_thread();
  }
  Scanner& scanner = gpu != nullptr ? on_gpu_ : worker.on_cpu;
  if (scanner.batch != worker.batch) {
    scanner.clear();
    const pipeline::Topology topology = rules_.options.topology;
    scanner.seeder = gpu != nullptr ? make_gpu_seeder(*gpu, *worker.batch, topology)
                                    : make_seeder(*worker.batch, topology);
    scanner.batch = worker.batch;
  }
  const Funnel before = Funnel::of(scanner.seeder->plan());
  std::vector<Seed> seeds = scanner.seeder->find(strands_.subject, first, blocks);
  funnel.add(Funnel::of(scanner.seeder->plan()), before);
  return seeds;
}

void Tiles::find_ungapped(Worker& worker, Range chunk, Funnel& funnel) {
  constexpr std::size_t most_seeds = 1 << 23;
  const Batch& batch = *worker.batch;
  const std::size_t stride = batch.numbers.shape.stride;
  const std::size_t most_blocks = divide_up(most_seeds / block_steps, batch.largest_bucket);
  UngappedHits exact(rules_, strands_, batch, chunk, worker.hits);
  const auto search_part = [&](Range part) {
    for (std::size_t first = part.begin, end = part.end + stride - 1;
         first < end && part.begin < part.end;) {
      pause();
      const std::size_t blocks =
          std::min(most_blocks, divide_up(end - first, block_steps * stride));
      const std::vector<Seed> seeds = scan(worker, first, blocks, funnel);
      const Timed timed(funnel.stages[Funnel::gapped].seconds);
      for (const Seed seed : seeds)
        exact.add({batch.position_of(seed.query), first + seed.subject - margin});
      first += blocks * block_steps * stride;
    }
  };
  // A long run of N would be read as one of A.
  std::size_t first = chunk.begin;
  for (const sequence::Ambiguity& run : strands_.subject.ambiguities_in(chunk)) {
    if (run.length < 4096) continue;
    search_part({first, run.begin});
    first = run.begin + run.length;
  }
  search_part({first, chunk.end});
}

Harvest Tiles::search(std::size_t task, std::size_t thread) {
  if (!workers_[thread]) workers_[thread] = std::make_unique<Worker>(*this);
  Worker& worker = *workers_[thread];
  take_batch(worker, task / tasks_per_batch_);
  const Batch& batch = *worker.batch;
  Harvest harvest;
  if (task % tasks_per_batch_ == 0) harvest.seedability = batch.seedability;
  if (batch.largest_bucket == 0) return harvest;
  Funnel::Stage& gapped = harvest.funnel.stages[Funnel::gapped];
  Funnel::Stage& traceback = harvest.funnel.stages[Funnel::traceback];
  const Range chunks = even_share(chunks_, task % tasks_per_batch_, tasks_per_batch_);
  for (std::size_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
    worker.hits.shorten(0);
    find_ungapped(worker, even_share(strands_.subject.letters(), chunk, chunks_), harvest.funnel);
    {
      const Timed timed(gapped.seconds);
      gapped.items_out += worker.gapped.sketch(batch, worker.hits);
    }
    const Timed timed(traceback.seconds);
    worker.gapped.finish(batch);
    for (Alignment alignment : worker.gapped.alignments()) {
      const std::span blocks = rules_.options.wants_blocks ? worker.gapped.blocks_of(alignment)
                                                           : std::span<const Block>();
      alignment.blocks = {harvest.blocks.size(), harvest.blocks.size() + blocks.size()};
      harvest.blocks.insert(harvest.blocks.end(), blocks.begin(), blocks.end());
      harvest.alignments.push_back(alignment);
    }
  }
  harvest.funnel.join_last_stages();
  traceback.items_out = harvest.alignments.size();
  return harvest;
}
}  // namespace whorl::search
