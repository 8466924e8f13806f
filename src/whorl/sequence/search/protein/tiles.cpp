#include "whorl/sequence/search/protein/tiles.hpp"

namespace whorl::search::protein {
namespace {
/// Each word of a large chunk fills the lanes, and a large batch pays for putting it there.
constexpr std::size_t most_chunk_letters = 1 << 20;
constexpr std::size_t most_batch_letters = 1 << 15;
constexpr std::size_t least_batch_letters = 1 << 12;
constexpr std::size_t enough_tasks = 64;
constexpr std::size_t most_task_chunks = 4;

/// Runs of records with at most so many letters, unless one has more, and as much padding at most.
std::vector<Range> cut(const sequence::Records& all, std::size_t letters) {
  std::vector<Range> runs;
  for (std::size_t first = 0; first < all.records(); first = runs.back().end)
    runs.push_back({first, std::clamp(all.record_at(all.range_of(first).begin + letters), first + 1,
                                      first + letters / record_gap)});
  return runs;
}
}  // namespace

void Harvest::write(ByteWriter& writer) const {
  writer.write(funnel);
  writer.write(found);
  writer.write(blocks);
}

Harvest Harvest::read(ByteReader& reader) {
  return {reader.read<Funnel>(), reader.read<std::vector<Found>>(),
          reader.read<std::vector<Block>>()};
}

struct Tiles::Worker {
  explicit Worker(const Tiles& tiles)
      : tile(tiles.rules_, tiles.queries_, tiles.database_),
        on_cpu(make_hit_finder(tiles.rules_.options.topology)),
        pairs(tiles.rules_, tiles.queries_, tiles.database_, tiles.context_.memory(),
              [this, &tiles] {
                if (++extensions % 64 == 0) tiles.pause();
              }) {}

  Tile tile;
  std::unique_ptr<HitFinder> on_cpu;
  PairSearch pairs;
  std::size_t extensions = 0;
};

Tiles::Tiles(const Context& context, const Rules& rules, const Queries& queries,
             const sequence::Residues& database)
    : context_(context),
      rules_(rules),
      queries_(queries),
      database_(database),
      chunks_(cut(database, std::clamp(database.letters() /
                                           (queries.all.letters() > least_batch_letters ? 8 : 24),
                                       most_chunk_letters / 8, most_chunk_letters))),
      batches_(cut(queries.all, std::clamp<std::size_t>(
                                    queries.all.letters() / divide_up(enough_tasks, chunks_.size()),
                                    least_batch_letters, most_batch_letters))),
      tasks_per_batch_(
          std::clamp(divide_up(enough_tasks, std::max<std::size_t>(batches_.size(), 1)),
                     divide_up(chunks_.size(), most_task_chunks), chunks_.size())),
      workers_(context.threads().count()) {}

Tiles::~Tiles() = default;

void Tiles::pause() const {
  context_.memory().relax();
  if (context_.is_asked_to_stop()) throw Error("the search was stopped");
}

std::vector<Ungapped> Tiles::find_ungapped(Worker& worker, Funnel& funnel) {
  Gpu* const gpu = context_.gpu();
  std::unique_lock turn(gpu_turn_, std::defer_lock);
  if (gpu != nullptr) {
    turn.lock();
    gpu->serve_this_thread();
    if (!on_gpu_) on_gpu_ = make_gpu_hit_finder(*gpu, rules_.options.topology);
  }
  HitFinder& finder = gpu != nullptr ? *on_gpu_ : *worker.on_cpu;
  const Funnel before = Funnel::of(finder.plan());
  std::vector<Ungapped> hits = finder.find(worker.tile);
  funnel.add(Funnel::of(finder.plan()), before);
  return hits;
}

Harvest Tiles::search(std::size_t task, std::size_t thread) {
  if (!workers_[thread]) workers_[thread] = std::make_unique<Worker>(*this);
  Worker& worker = *workers_[thread];
  const Range batch = queries_of(task);
  const Range chunks = even_share(chunks_.size(), task % tasks_per_batch_, tasks_per_batch_);
  Harvest harvest;
  Funnel::Stage& gapped = harvest.funnel.stages[Funnel::gapped];
  Funnel::Stage& traceback = harvest.funnel.stages[Funnel::traceback];
  std::vector<PairSearch::Start> starts;
  for (const Range chunk : std::span(chunks_).subspan(chunks.begin, chunks.size())) {
    pause();
    worker.tile.load(batch, chunk);
    std::vector<Ungapped> hits = find_ungapped(worker, harvest.funnel);
    const Timed timed(gapped.seconds);
    std::ranges::sort(hits, {}, [](const Ungapped& hit) {
      return std::tuple(hit.subject_record, hit.query_record, -hit.score, hit.subject, ~hit.length,
                        hit.query);
    });
    for (auto hit = hits.begin(); hit != hits.end();) {
      const Ungapped& first = *hit;
      starts.clear();
      for (; hit != hits.end() && hit->subject_record == first.subject_record &&
             hit->query_record == first.query_record;
           ++hit) {
        // Seeds that are far apart may lead to one hit.
        if (starts.empty() || hit->query != hit[-1].query || hit->subject != hit[-1].subject)
          starts.push_back({worker.tile.within_records(*hit), hit->score});
      }
      const std::size_t sketches = worker.pairs.sketch(batch.begin + first.query_record,
                                                       chunk.begin + first.subject_record, starts);
      if (sketches == 0) continue;
      gapped.items_out += sketches;
      const Timed within(traceback.seconds);
      worker.pairs.finish(harvest.found, harvest.blocks);
    }
  }
  gapped.seconds -= traceback.seconds;
  traceback.items_out = harvest.found.size();
  harvest.funnel.join_last_stages();
  return harvest;
}
}  // namespace whorl::search::protein
