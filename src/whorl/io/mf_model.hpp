#pragma once
#include <unordered_map>

#include "whorl/io/model_file.hpp"
#include "whorl/learn/mf/mf.hpp"

namespace whorl::io {
/// What a saved factorization holds.
struct MfModel {
  static constexpr std::string_view kind = "mf";

  /// Throws InputError unless that is a sound factorization.
  [[nodiscard]] static MfModel from(SavedModel saved);
  /// Collective. Each part is what the ranks have of it, in rank order.
  void write(Cluster& cluster, OutputFile& file) const;

  mf::Model model;
  Texts users;
  Texts items;
  Features columns;  ///< Those of the ratings.
  double train_rmse = 0;
  double iterations = 0;
};

/// Finds ids among some, which must outlive it.
class IdIndex {
 public:
  explicit IdIndex(const Texts& ids);
  /// mf::unknown if it is none of them.
  [[nodiscard]] std::uint32_t find(std::string_view id) const;

 private:
  std::unordered_map<std::string_view, std::uint32_t> places_;
};
}  // namespace whorl::io
