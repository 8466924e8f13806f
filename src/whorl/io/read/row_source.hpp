#pragma once
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "whorl/cluster/cluster.hpp"
#include "whorl/core/matrix.hpp"
#include "whorl/io/file_format.hpp"
#include "whorl/io/read/input_file.hpp"
#include "whorl/io/read/selection.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl::io {
/// A few rows of the selected columns.
struct RowBatch {
  /// About how many values a batch should hold to stay in the cache.
  static constexpr std::size_t good_size = std::size_t{1} << 16;

  std::size_t rows = 0;
  std::size_t width = 0;         ///< The features, and the weights if there are any.
  std::vector<double> values;    ///< Row after row, each in the order of Selection::numeric().
  std::vector<std::string> ids;  ///< Likewise for Selection::textual().
  std::size_t dropped_rows = 0;
  std::size_t thread = 0;  ///< That decodes it.

  /// Makes room for `new_rows` rows. Their values are left to the caller, and so are the ids.
  void reset(std::size_t new_rows, std::size_t new_width);
};

/// Decodes one batch, and screens it. May run on any thread, beside other tasks.
using BatchTask = std::function<void(RowBatch&)>;

/// A table file in any format. Its InputErrors leave the file's name to the caller.
class RowSource {
 public:
  virtual ~RowSource() = default;

  [[nodiscard]] virtual const Schema& schema() const = 0;
  [[nodiscard]] virtual bool is_text() const { return false; }

  /// Collective. Settles which rows this rank reads, and returns roughly how many they are.
  virtual std::size_t start(Cluster& cluster, const Selection& selection) = 0;

  /// The work for this rank's next batch, or an empty function after the last.
  [[nodiscard]] virtual BatchTask next() = 0;

  /// A shortcut past next(), for a file whose bytes already are this rank's matrix.
  [[nodiscard]] virtual bool load_whole(Context& /*context*/, NumericTable& /*table*/) {
    return false;
  }
};

// `file` and `request` must outlive the source.
[[nodiscard]] std::unique_ptr<RowSource> open_text(const InputFile& file, const Request& request);
[[nodiscard]] std::unique_ptr<RowSource> open_npy(const InputFile& file, const Request& request);
[[nodiscard]] std::unique_ptr<RowSource> open_arrow(const InputFile& file, const Request& request,
                                                    Format format, const Context& context);

[[nodiscard]] std::unique_ptr<RowSource> open_arrow(ArrowArrayStream* stream,
                                                    const Request& request);

/// Runs `in_order` after that of all earlier batches, and before that of any later one.
using TakeTurn = std::function<void(const std::function<void()>& in_order)>;

/// Decodes the source's next `most` batches on all threads, and has the thread that decoded a batch
/// pass it to `consume`, which must take its turn exactly once. Throws the earliest batch's error.
/// Returns false once the source has ended.
bool for_each_batch(const Context& context, RowSource& source, std::size_t most,
                    const std::function<void(RowBatch&, const TakeTurn&)>& consume);

/// Has no branch, so that it vectorises.
template <class Real>
[[nodiscard]] bool all_finite(std::span<const Real> values) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  Bits seen = 0;
  for (const Real value : values) seen |= std::bit_cast<Bits>(value * 0);
  return (seen << 1) == 0;  // Only zeros, of either sign.
}

/// Whether screen() would leave `values` as they are.
[[nodiscard]] bool are_fit(std::span<const double> values, const Request& request);

/// Deals with the batch's values that are not finite. NaN stands for a missing value, whose row is
/// kept or dropped if `request` allows. Otherwise this throws InputError with describe(row,
/// column).
void screen(RowBatch& batch, const Request& request,
            const std::function<std::string(std::size_t, std::size_t)>& describe);

/// The first row that lacks a text which one of Request::roles needs, and what to say of it.
[[nodiscard]] std::optional<std::pair<std::size_t, std::string>> find_empty_label(
    const RowBatch& batch, const Request& request);

/// As screen(), for a binary file that has `first_row` rows before the batch.
void screen_binary(RowBatch& batch, const Request& request, const Schema& schema,
                   std::span<const std::size_t> columns, std::size_t first_row);
}  // namespace whorl::io
