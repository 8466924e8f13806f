#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "whorl/core/words.hpp"
#include "whorl/io/read/request.hpp"

namespace whorl::io {
struct FileColumn {
  enum class Role : std::uint8_t {
    data,
    index,  ///< Row labels, used only when asked for by name.
    spare,  ///< Has neither a name nor values.
  };
  std::string name;
  Role role = Role::data;
  std::string list;      ///< The name of the list that this column is one item of, if any.
  bool is_text = false;  ///< Known only of the first column.
};

/// The columns that a file has.
struct Schema {
  std::vector<FileColumn> columns;
  bool named = true;
};

/// The columns to read, as places in a Schema.
struct Selection {
  std::vector<std::size_t> features;
  std::optional<std::size_t> id;
  std::optional<std::size_t> weights;
  std::vector<std::size_t> labels;  ///< Those of Request::roles that are text, or the tag.

  /// The features, then the weights.
  [[nodiscard]] std::vector<std::size_t> numeric() const;
  /// The labels, then the id.
  [[nodiscard]] std::vector<std::size_t> textual() const;
};

/// Throws InputError if a column that is asked for is absent or ambiguous, or no feature is left.
[[nodiscard]] Selection select_columns(const Schema& schema, const Request& request);

/// Whether `name` is one of the usual ones, whatever its case and punctuation.
[[nodiscard]] bool is_usual_name(std::string_view name, const Request::Role& role);

/// c0, c1 …
[[nodiscard]] std::string default_name(std::size_t column);

/// Throws InputError above max_columns.
void check_column_count(std::size_t columns);
}  // namespace whorl::io
