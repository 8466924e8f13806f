#pragma once
#include "whorl/io/model_file.hpp"
#include "whorl/learn/gtm/gtm.hpp"
#include "whorl/learn/mds/mds.hpp"

/// Saved maps. from() throws InputError unless it gets a sound one of its kind. write() is
/// collective, and takes the root's.
namespace whorl::io {
struct MdsModel {
  static constexpr std::string_view kind = "mds";

  [[nodiscard]] static MdsModel from(SavedModel saved);
  void write(Cluster& cluster, OutputFile& file) const;

  Features features;
  mds::Model model;
  double stress = 0;
  double normalized_stress = 0;
  double iterations = 0;
};

struct GtmModel {
  static constexpr std::string_view kind = "gtm";

  [[nodiscard]] static GtmModel from(SavedModel saved);
  void write(Cluster& cluster, OutputFile& file) const;

  Features features;
  gtm::Model model;
  bool gives_modes = false;
  double log_likelihood = 0;
  double iterations = 0;
};
}  // namespace whorl::io
