#pragma once
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "whorl/sql/values/vector.hpp"

namespace whorl::sql {
struct Field {
  std::string name;
  Type type;
  std::string unsupported;  ///< The file's own name for a type that queries can't use, or empty.
  bool is_extra = false;    ///< A star leaves it out.
};

/// Walks through the batches of one morsel.
class Cursor {
 public:
  virtual ~Cursor() = default;
  /// Moves to the next batch. Returns its rows, at most batch_rows, or 0 at the end.
  virtual std::size_t next() = 0;
  /// One of the fields that it was opened for. `rows` ascend, or are null for all.
  [[nodiscard]] virtual Vector column(std::size_t at, const Picks* rows) = 0;
  /// The same without its values, if the batch has it as codes.
  [[nodiscard]] virtual std::shared_ptr<const Coding> coded(std::size_t /*at*/,
                                                            const Picks* /*rows*/) {
    return nullptr;
  }
};

/// Rows in morsels, which the data alone cuts, and which any thread of any rank can read.
class Table {
 public:
  virtual ~Table() = default;

  [[nodiscard]] virtual std::unique_ptr<Cursor> open(std::size_t morsel,
                                                     std::span<const std::size_t> wanted) const = 0;
  /// The least and the greatest value in a morsel, NULL and NaN aside, or bounds for them.
  [[nodiscard]] virtual std::optional<Vector> bounds(std::size_t /*morsel*/,
                                                     std::size_t /*field*/) const {
    return std::nullopt;
  }

  std::string name;
  std::vector<Field> fields;
  std::size_t morsels = 0;
  double rows = 0;  ///< It may be a guess.
};
using TablePointer = std::shared_ptr<const Table>;

/// For tables that make all wanted columns at once. `next` gives a batch without rows at the end.
[[nodiscard]] std::unique_ptr<Cursor> cursor_over(std::function<Batch()> next);
[[nodiscard]] TablePointer table_of(std::string name, std::vector<Field> fields, Batch rows);
/// From `first` to `last`.
[[nodiscard]] TablePointer series_table(Type type, Word first, Word last, Word step);
/// One after another, with fields matched by name, and the extra field `filename`. Throws
/// InputError if they can't be.
[[nodiscard]] TablePointer concatenate(std::string name, std::vector<TablePointer> parts);

/// Finds a table by its name, or by the quoted path of a file. Collective. Null if there is none.
using Catalog = std::function<TablePointer(const std::string& name, bool is_path)>;
}  // namespace whorl::sql
