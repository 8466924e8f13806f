#pragma once
#include "whorl/io/model_file.hpp"
#include "whorl/learn/lda/lda.hpp"

namespace whorl::io {
/// What a saved topic model holds.
struct LdaModel {
  static constexpr std::string_view kind = "lda";

  /// Throws InputError unless that is a topic model. lda::Predictor checks its values.
  [[nodiscard]] static LdaModel from(SavedModel saved);
  /// Collective. The topics are those that the ranks have, in rank order; the rest is the root's.
  void write(Cluster& cluster, OutputFile& file) const;

  lda::Priors priors;
  lda::Counts topics;
  Texts words;
  bool is_pretokenized = false;
  double log_likelihood = 0;
  double iterations = 0;
};
}  // namespace whorl::io
