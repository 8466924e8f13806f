#pragma once
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include "session.hpp"
#include "whorl/io/table_writer.hpp"

/// What the functions on sequences take and give.
namespace whorl::python {
/// A path or FASTA text, and whether it is text.
using Source = std::pair<nb::bytes, bool>;

inline std::string_view view_of(const Source& source) {
  return {source.first.c_str(), source.first.size()};
}

template <class Number>
nb::object to_python(std::span<const Number> cells) {
  Buffer<Number> copy(cells.size());
  std::ranges::copy(cells, copy.data());
  return to_array(std::move(copy));
}

inline nb::object to_python(std::span<const std::string> cells) {
  nb::list texts;
  for (const std::string& cell : cells) texts.append(cell);
  return texts;
}

inline nb::dict to_python(const std::vector<io::Column>& table) {
  nb::dict columns;
  for (const io::Column& column : table) {
    const char* const name = column.names.front().c_str();
    if (const auto* texts = std::get_if<std::span<const std::string>>(&column.values))
      columns[name] = to_python(*texts);
    if (const auto* wholes = std::get_if<std::span<const std::int64_t>>(&column.values))
      columns[name] = to_python(*wholes);
    if (const auto* reals = std::get_if<std::span<const double>>(&column.values))
      columns[name] = to_python(*reals);
  }
  return columns;
}
}  // namespace whorl::python
