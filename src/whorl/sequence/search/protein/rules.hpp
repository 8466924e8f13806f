#pragma once
#include "whorl/sequence/search/protein/significance.hpp"
#include "whorl/sequence/search/protein/stages.hpp"
#include "whorl/sequence/search/search.hpp"

namespace whorl::search::protein {
/// What follows from the options, in raw scores.
struct Rules {
  explicit Rules(const Options& given);

  /// A hit of this E-value counts only if its pair had the one returned before it was adjusted. So
  /// a strict search may skip weak pairs, and still has the rows of a looser one.
  [[nodiscard]] double needed_before_adjustment(double evalue) const {
    // Under the matrices for near relatives, the adjustment lifts a distant one by any amount.
    if (matrix.name == "PAM30" || matrix.name == "PAM70") return sketch_evalue;
    return std::min(sketch_evalue, std::max(1.0, 1000 * evalue));
  }
  [[nodiscard]] double from_bits(double bits) const;

  Options options;
  sequence::SubstitutionMatrix matrix;
  Significance significance;
  Adjustment adjustment;
  /// First extensions are kept down to this.
  double sketch_evalue;
  /// What the matrix is a multiple of, in nats.
  double lambda;
};

/// The queries as the search sees them.
struct Queries {
  Queries(Context& context, const Rules& rules, const sequence::Residues& given,
          const sequence::Records& database);

  sequence::Residues all;
  /// As they score, and as they seed. With SEG these are copies.
  Letters scored;
  Letters seeded;
  Buffer<QueryLimits> limits;

 private:
  Buffer<std::uint8_t> masked_;
};
}  // namespace whorl::search::protein
