#pragma once
#include "whorl/sequence/search/protein/composition.hpp"
#include "whorl/sequence/search/protein/extension.hpp"

namespace whorl::search::protein {
/// A hit as it travels, and as checkpoints hold it.
struct Found {
  std::size_t query = 0;
  std::size_t subject = 0;
  Box box;
  double evalue = 0;
  Counts counts;  ///< With the score rounded to the matrix's own units.
  std::uint32_t positives = 0;
  std::uint32_t adjustment = 0;
  Range blocks;  ///< In the list that goes with it.
};

/// From the ungapped hits of one query and one subject to their alignments. A first pass with the
/// plain matrix tells which are worth the second, which is wider and has the pair's own.
class PairSearch {
 public:
  struct Start {
    Block block;
    int score = 0;
  };

  PairSearch(const Rules& rules, const Queries& queries, const sequence::Residues& database,
             const Memory& memory, std::function<void()> pause);

  /// The `starts` are in order, the best first. Returns how many are worth the second pass.
  std::size_t sketch(std::size_t query, std::size_t subject, std::span<const Start> starts);
  /// Adds the hits, the best first. Their blocks count from their first columns.
  void finish(std::vector<Found>& found, std::vector<Block>& blocks);

 private:
  struct Candidate {
    Box box;
    int score = 0;
    Point anchor;
    bool is_masked = false;  ///< The subject, by SEG.
    Adjustment method = Adjustment::none;
    Path path;
  };
  /// The subject, masked or not, and the matrix for that. There is none if a side has no known
  /// letter.
  struct View {
    Letters subject;
    std::optional<Scheme> scheme;
    Adjustment method = Adjustment::none;
  };

  [[nodiscard]] double evalue(double score) const {
    return rules_.significance.evalue(score, query_.size(), subject_.size(), database_.letters());
  }
  [[nodiscard]] Point anchor_of(const Block& block) const;
  [[nodiscard]] bool is_promising(Point anchor, int drop) const;
  int extend(const Scheme& scheme, Letters subject, Point anchor, int drop);
  [[nodiscard]] Path trace(Point anchor) const;
  [[nodiscard]] bool is_dense(const Candidate& sketch) const;
  [[nodiscard]] bool is_nearly_identical(const Candidate& sketch);
  [[nodiscard]] View view_of(bool is_masked);
  void keep_if_distinct(Candidate candidate);
  [[nodiscard]] Found describe(const Candidate& alignment, int unit) const;

  const Rules& rules_;
  const Queries& queries_;
  const sequence::Residues& database_;
  std::function<void()> pause_;
  Scheme plain_;
  Adjuster adjuster_;
  Extension left_;
  Extension right_;
  std::size_t query_record_ = 0;
  std::size_t subject_record_ = 0;
  Letters query_;
  Letters subject_;
  std::size_t masked_record_ = SIZE_MAX;
  std::vector<std::uint8_t> masked_;
  std::vector<Candidate> sketches_;
  std::vector<Candidate> alignments_;
};
}  // namespace whorl::search::protein
