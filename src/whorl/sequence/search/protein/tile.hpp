#pragma once
#include "whorl/sequence/search/protein/rules.hpp"

namespace whorl::search::protein {
/// Some whole queries and some whole subjects, laid out for the pipeline.
class Tile {
 public:
  Tile(const Rules& rules, const Queries& queries, const sequence::Residues& database);

  /// Both are ranges of records.
  void load(Range queries, Range subjects);
  [[nodiscard]] Range queries() const { return loaded_; }

  /// `place(array)` gives the address at which the stages will find a copy of it.
  template <class Place>
  [[nodiscard]] Tables tables(const Place& place) const {
    Tables tables = numbers_;
    tables.scores = place(std::span(rules_.matrix.scores.front().data(), std::size_t{32} * 32));
    tables.query = place(std::span(query_));
    tables.seeds = place(std::span(seeds_));
    tables.triggers = place(std::span(triggers_));
    tables.query_ends = place(std::span(query_ends_));
    tables.limits = place(std::span(queries_.limits).subspan(loaded_.begin, loaded_.size()));
    tables.subject = place(std::span(subject_));
    tables.subject_ends = place(std::span(subject_ends_));
    return tables;
  }
  /// From the tile's positions to those within the hit's records.
  [[nodiscard]] Block within_records(const Ungapped& hit) const {
    return {
        hit.query - (hit.query_record == 0 ? margin : query_ends_[hit.query_record - 1]),
        hit.subject - (hit.subject_record == 0 ? margin : subject_ends_[hit.subject_record - 1]),
        hit.length};
  }

 private:
  void load_queries(Range records);

  const Rules& rules_;
  const Queries& queries_;
  const sequence::Residues& database_;
  Range loaded_;
  Tables numbers_;
  std::vector<std::uint8_t> query_;
  std::vector<std::uint8_t> seeds_;
  std::vector<std::uint8_t> triggers_;
  std::vector<std::uint32_t> query_ends_;
  std::vector<std::uint8_t> subject_;
  std::vector<std::uint32_t> subject_ends_;
};

/// The pipeline on one device.
class HitFinder {
 public:
  HitFinder() = default;
  HitFinder(const HitFinder&) = delete;
  HitFinder& operator=(const HitFinder&) = delete;
  virtual ~HitFinder() = default;

  [[nodiscard]] virtual std::vector<Ungapped> find(const Tile& tile) = 0;
  [[nodiscard]] virtual const pipeline::Plan& plan() const = 0;
};

[[nodiscard]] std::unique_ptr<HitFinder> make_hit_finder(pipeline::Topology topology);
[[nodiscard]] std::unique_ptr<HitFinder> make_gpu_hit_finder(Gpu& gpu, pipeline::Topology topology);
}  // namespace whorl::search::protein
