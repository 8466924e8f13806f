#pragma once
#include "whorl/io/graph/list_file.hpp"
#include "whorl/io/text/cutter.hpp"
#include "whorl/io/text/numbers.hpp"

namespace whorl::io {
/// How the lines of a text list are laid out.
struct LineLayout {
  char delimiter = ' ';   ///< As for split_fields.
  std::size_t width = 0;  ///< The usual number of fields.
  bool has_header = false;
  ListColumns columns;
  NumberStyle style;
  ListShape shape;
  TextPlace body;  ///< After the titles and the header.

  /// What Matrix Market or DIMACS promises.
  struct Matrix {
    graph::Id vertices = 0;
    std::optional<std::size_t> entries;
  };
  std::optional<Matrix> matrix;
  char edge_letter = 0;  ///< In DIMACS it starts each edge's line, and c starts a comment.
};

/// Whether these lines have enough besides comments to tell the layout.
[[nodiscard]] bool has_enough_rows(std::string_view head);

/// From a file's first lines. Throws InputError where they are ambiguous.
[[nodiscard]] LineLayout detect_layout(std::string_view head, const ListRequest& request);

[[nodiscard]] bool is_comment(std::string_view line);
[[nodiscard]] bool is_dimacs_comment(std::string_view line);

/// The fields of a line, without a comment after its numbers or the attributes that NetworkX adds.
/// Returns those, if any.
std::string_view split_line(std::string_view line, char delimiter,
                            std::vector<std::string_view>& fields);
}  // namespace whorl::io
