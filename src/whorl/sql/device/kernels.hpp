#pragma once
#include "whorl/core/gpu_buffer.hpp"
#include "whorl/sql/device/program.hpp"

/// The operators' kernels. Spans and addresses are the GPU's, and vectors the host's.
namespace whorl::sql::device {
using Numbers = GpuBuffer<std::uint32_t>;
using Words = GpuBuffer<std::uint64_t>;
using RowNumbers = std::span<const std::uint32_t>;
constexpr std::uint32_t no_row = UINT32_MAX;

/// A build side's runs of equal keys, sorted by their hashes and split by the first bits of those.
struct RunIndex {
  Words hashes;
  Numbers runs;
  GpuBuffer<std::size_t> directory;
  int bits = 0;
};

/// What a probe needs. The build's rows stand run after run.
struct Probe {
  /// For an inequality, as in JoinTable.
  struct Bound {
    const std::uint64_t* envelope;
    Cells values;
    bool is_lower;
  };
  /// What each probe row gives: its pairs; those or else a lone row; or only whether it has any.
  enum class Yield : std::uint8_t { pairs, pairs_or_lone, one_at_most };

  std::span<const Cells> keys;
  std::span<const std::uint64_t> hashes;
  const std::uint32_t* runs;
  const std::size_t* directory;
  int bits;
  const std::uint32_t* starts;
  std::span<const Bound> bounds;
  Machine condition;
  Yield yield;
};

/// Rows in the order of their groups.
struct Groups {
  Numbers numbers;  ///< The group of each place.
  Numbers rows;
  Numbers firsts;  ///< The first row of each group.
};

struct Total {
  __int128 sum;
  std::int64_t count;
};

/// For an exact sum: so much of the digit in a key's lowest byte, for the group in its other bytes.
struct Digits {
  std::vector<std::uint64_t> keys;
  std::vector<std::int64_t> amounts;
};

class Kernels {
 public:
  virtual ~Kernels() = default;

  virtual void project(const Machine& machine, std::size_t rows, Held held, void* values,
                       std::uint8_t* nulls) = 0;
  /// Writes the numbers of the flags that are set, and returns how many those are.
  virtual std::size_t compact(const std::uint8_t* flags, const Numbers& kept) = 0;
  /// no_row gives NULL. `nulls` may be null if there will be none.
  virtual void gather(Cells from, RowNumbers rows, void* values, std::uint8_t* nulls) = 0;
  /// Flags the first `wanted` rows by their leading words, and all that tie with those.
  virtual void flag_first(Cells key, bool descends, bool has_nulls_first, std::size_t wanted,
                          const GpuBuffer<std::uint8_t>& flags) = 0;

  /// `firsts` has a row of each run. Sets `trouble` if two have one hash.
  virtual RunIndex index(std::span<const Cells> keys, RowNumbers firsts,
                         std::uint32_t* trouble) = 0;
  /// Sets where each probe row's yield ends. Returns their sum, which may be 2^32 or more. Flags
  /// the build rows that have a partner, unless that is null.
  virtual std::size_t count_pairs(const Probe& probe, const Words& ends,
                                  std::uint8_t* has_partner) = 0;
  /// Writes the yield from `first` on, until the arrays are full.
  virtual void write_pairs(const Probe& probe, const Words& ends, std::size_t first,
                           const Numbers& probes, const Numbers& builds) = 0;
  /// Whether each probe row has a yield, or has none.
  virtual void flag_yields(const Words& ends, bool wanted, std::uint8_t* flags) = 0;

  virtual Groups group(std::span<const Cells> keys, std::size_t rows, std::uint32_t* trouble) = 0;
  /// Without `cells.values`, it counts all rows.
  virtual std::vector<Total> total(const Groups& groups, Cells cells, bool adds,
                                   std::uint32_t* trouble) = 0;
  /// The first row of each group with its least value, for a `sign` of -1, its greatest, or any.
  virtual Numbers pick(const Groups& groups, Cells cells, int sign) = 0;
  /// Of one of the doubles that each cell is the sum of.
  virtual Digits add_exactly(const Groups& groups, Cells cells, std::size_t term,
                             std::uint32_t* trouble) = 0;
};

[[nodiscard]] std::unique_ptr<Kernels> make_kernels(Gpu& gpu);
}  // namespace whorl::sql::device
