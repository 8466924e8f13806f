#include "whorl/sequence/search/protein/tile.hpp"

#include "whorl/pipeline/pipeline.hpp"
#include "whorl/sequence/search/protein/words.hpp"

namespace whorl::search::protein {
namespace {
/// Copies the `letters` of some records, with padding.
void lay_out(const sequence::Records& all, Letters letters, Range records,
             std::vector<std::uint8_t>& copy, std::vector<std::uint32_t>& ends) {
  copy.assign(margin, sequence::no_residue);
  ends.clear();
  for (std::size_t record = records.begin; record < records.end; ++record) {
    const Range range = all.range_of(record);
    copy.insert(copy.end(), letters.data() + range.begin, letters.data() + range.end);
    copy.resize(copy.size() + record_gap, sequence::no_residue);
    ends.push_back(static_cast<std::uint32_t>(copy.size()));
  }
  copy.resize(copy.size() + margin, sequence::no_residue);
}

class CpuHitFinder final : public HitFinder {
 public:
  explicit CpuHitFinder(pipeline::Topology topology)
      : pipeline_(hit_graph(&tables_), topology, pipeline::run_items) {}

  /// One run of the first stage takes the whole tile, as it goes by words.
  std::vector<Ungapped> find(const Tile& tile) override {
    tables_ = tile.tables([](auto array) { return array.data(); });
    if (!neighbourhoods_ || indexed_ != tile.queries()) neighbourhoods_.emplace(tables_);
    indexed_ = tile.queries();
    tables_.neighbourhoods = &*neighbourhoods_;
    tables_.diagonals_per_input = divide_up(tables_.diagonals(), pipeline::run_items);
    return std::get<0>(pipeline_.run({0, pipeline::run_items}));
  }
  [[nodiscard]] const pipeline::Plan& plan() const override { return pipeline_.plan(); }

 private:
  Tables tables_;
  Range indexed_;
  std::optional<Neighbourhoods> neighbourhoods_;
  pipeline::Pipeline<HitGraph> pipeline_;
};
}  // namespace

Tile::Tile(const Rules& rules, const Queries& queries, const sequence::Residues& database)
    : rules_(rules), queries_(queries), database_(database) {
  numbers_.word_size = rules.options.word_size.value_or(0);
  numbers_.word_threshold = rules.options.word_threshold.value_or(0);
  numbers_.hit_window = rules.options.hit_window.value_or(0);
  // Nearly every hit has a word above the threshold, and those are half as many.
  const int usual = rules.matrix.word_threshold;
  numbers_.seed_threshold = (numbers_.word_size == int{seed_letters}
                                 ? std::clamp(numbers_.word_threshold, usual - 2, usual)
                                 : usual) +
                            1;
  // The less a letter tells, the more of a hit lies outside a window.
  numbers_.slack =
      static_cast<int>(0.65 / rules.significance.ungapped.statistics.entropy / rules.lambda);
  numbers_.longest_drop = static_cast<int>(6.5 / rules.lambda);
}

void Tile::load_queries(Range records) {
  loaded_ = records;
  lay_out(queries_.all, queries_.scored, records, query_, query_ends_);
  lay_out(queries_.all, queries_.seeded, records, seeds_, query_ends_);
  if (rules_.options.seg)
    std::ranges::replace(seeds_, sequence::residue('X'), sequence::no_residue);
  triggers_.assign(margin, UINT8_MAX);
  for (std::size_t index = 0; index < records.size(); ++index) {
    const int trigger = std::min<int>(queries_.limits[records.begin + index].trigger, UINT8_MAX);
    triggers_.resize(query_ends_[index], static_cast<std::uint8_t>(trigger));
  }
  numbers_.queries = static_cast<std::uint32_t>(records.size());
  numbers_.query_end = query_ends_.back();
}

void Tile::load(Range queries, Range subjects) {
  if (queries != loaded_) load_queries(queries);
  lay_out(database_, database_.parts().residues, subjects, subject_, subject_ends_);
  numbers_.subjects = static_cast<std::uint32_t>(subjects.size());
  numbers_.subject_end = subject_ends_.back();
}

std::unique_ptr<HitFinder> make_hit_finder(pipeline::Topology topology) {
  return std::make_unique<CpuHitFinder>(topology);
}
}  // namespace whorl::search::protein
