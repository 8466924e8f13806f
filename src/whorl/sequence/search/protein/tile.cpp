#include "whorl/sequence/search/protein/tile.hpp"

#include "whorl/pipeline/pipeline.hpp"

namespace whorl::search::protein {
namespace {
/// Fills `ends`, and returns where the records are among all letters.
Range lay_out(const sequence::Records& all, Range records, std::vector<std::uint32_t>& ends) {
  const Range letters = all.letters_of(records);
  ends.clear();
  for (std::size_t record = records.begin; record < records.end; ++record)
    ends.push_back(static_cast<std::uint32_t>(all.range_of(record).end - letters.begin + margin));
  return letters;
}

void copy_with_margins(Letters all, Range letters, std::vector<std::uint8_t>& copy) {
  copy.assign(letters.size() + std::size_t{2} * margin, sequence::no_residue);
  std::ranges::copy(all.subspan(letters.begin, letters.size()), &copy[margin]);
}

class CpuHitFinder final : public HitFinder {
 public:
  explicit CpuHitFinder(pipeline::Topology topology)
      : pipeline_(hit_graph(&tables_), topology, pipeline::run_items) {}

  /// One run of the first stage takes the whole tile, so that its tables serve many diagonals.
  std::vector<Ungapped> find(const Tile& tile) override {
    tables_ = tile.tables([](auto array) { return array.data(); });
    tables_.diagonals_per_input =
        round_up(divide_up(tables_.diagonals(), pipeline::run_items), block_letters);
    return std::get<0>(pipeline_.run({0, pipeline::run_items}));
  }
  [[nodiscard]] const pipeline::Plan& plan() const override { return pipeline_.plan(); }

 private:
  Tables tables_;
  pipeline::Pipeline<HitGraph> pipeline_;
};
}  // namespace

void Tile::load_queries(Range records) {
  loaded_ = records;
  const Range letters = lay_out(queries_.all, records, query_ends_);
  copy_with_margins(queries_.scored, letters, query_);
  copy_with_margins(queries_.seeded, letters, seeds_);
  if (rules_.options.seg)
    std::ranges::replace(seeds_, sequence::residue('X'), sequence::no_residue);
  triggers_.assign(query_.size(), UINT8_MAX);
  numbers_ = {
      .queries = static_cast<std::uint32_t>(records.size()),
      .query_blocks = {margin / block_letters - 1, divide_up(query_ends_.back(), block_letters)},
      .word_size = rules_.options.word_size.value_or(0),
      .word_threshold = rules_.options.word_threshold.value_or(0),
      .hit_window = rules_.options.hit_window.value_or(0)};
  // Either end may take in one more letter. With harsh matrices that rarely costs the most that it
  // could.
  numbers_.slack = std::min(-2 * rules_.matrix.scores[0][sequence::residue('*')],
                            static_cast<int>(2.8 / rules_.lambda));
  for (std::size_t index = 0, begin = margin; index < records.size();
       begin = query_ends_[index++]) {
    const QueryLimits limits = queries_.limits[records.begin + index];
    numbers_.longest_drop = std::clamp(2 * limits.drop, numbers_.longest_drop, INT8_MAX);
    for (std::size_t at = begin - block_letters + 1; at < query_ends_[index]; ++at)
      triggers_[at] = static_cast<std::uint8_t>(std::min<int>(triggers_[at], limits.trigger));
  }
}

void Tile::load(Range queries, Range subjects) {
  if (queries != loaded_) load_queries(queries);
  copy_with_margins(database_.parts().residues, lay_out(database_, subjects, subject_ends_),
                    subject_);
  numbers_.subjects = static_cast<std::uint32_t>(subjects.size());
  numbers_.subject_blocks = {margin / block_letters,
                             divide_up(subject_ends_.back(), block_letters)};
}

std::unique_ptr<HitFinder> make_hit_finder(pipeline::Topology topology) {
  return std::make_unique<CpuHitFinder>(topology);
}
}  // namespace whorl::search::protein
