#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "whorl/core/matrix.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl {
/// How workers come by the rows that they share. docs/shared-models.md compares the ways.
enum class Sync : std::uint8_t {
  allreduce,     ///< All train on one version, and then their changes are averaged.
  rotation,      ///< Slices of the rows travel round, each with one holder at a time.
  locking,       ///< A sample waits for its row's lock, which is granted in a fixed order.
  asynchronous,  ///< As allreduce, but the changes arrive some rounds later.
};

/// From its name. Throws UsageError.
[[nodiscard]] Sync sync_named(std::string_view text);

/// Ties a row that stays with its data, such as a user's, to one that all share, such as a film's.
struct Sample {
  std::uint32_t local_row = 0;
  std::uint32_t shared_row = 0;
  float value = 0;
};

/// Rows of floats of two kinds, which are trained one sample at a time. Unless it `runs_free`, the
/// result has the same bytes on any threads and ranks. All members are collective.
class SharedModel {
 public:
  enum class Kind : std::uint8_t { local, shared };

  struct Options {
    std::size_t local_rows = 0;
    std::size_t shared_rows = 0;
    std::size_t width = 0;
    Sync sync = Sync::rotation;
    std::uint64_t seed = 0;  ///< For the order of the samples.
    /// Without locks or rotation: the samples that each block of the data takes in a round.
    std::size_t batch = 256;
    /// Asynchronous: round t sees the changes of the rounds before t − lag. At most 64.
    std::size_t lag = 2;
    /// Asynchronous: and of any later ones that have arrived, so results vary from run to run.
    bool runs_free = false;
  };

  /// Gives a row, which is zero, its first values. Called on any thread.
  using Start = std::function<void(Kind, std::size_t row, std::span<float> values)>;
  /// Trains on some samples in order. Their row numbers are places in the two views, which no other
  /// call uses meanwhile.
  using Update = std::function<void(std::span<const Sample>, MatrixView<float> local,
                                    MatrixView<float> shared, std::size_t thread)>;

  /// Any rank may pass any samples. `held_out` ones are for visit_held_out(). Throws UsageError.
  SharedModel(Context& context, const Options& options, std::span<const Sample> samples,
              const Start& start, std::span<const Sample> held_out = {});
  ~SharedModel();

  /// Every sample goes to `update` once.
  void sweep(const Update& update, const Progress& progress = {});
  /// The same for the held-out samples, which `look` must only look at.
  void visit_held_out(const Update& look);

  /// This rank's even_share of the rows.
  [[nodiscard]] Matrix<float> share(Kind kind) const;
  /// What this rank has sent in sweeps.
  [[nodiscard]] std::size_t sent_bytes() const;

  /// For repeat(), and so for checkpoints.
  void save(StateWriter& writer) const;
  void restore(StateReader& reader);

 private:
  struct State;
  std::unique_ptr<State> state_;
};
}  // namespace whorl
