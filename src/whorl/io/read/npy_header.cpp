#include "whorl/io/read/npy_header.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <vector>

#include "whorl/core/error.hpp"
#include "whorl/io/read/selection.hpp"
#include "whorl/io/text/records.hpp"

namespace whorl::io {
namespace {
constexpr auto npos = std::string_view::npos;

[[noreturn]] void fail_damaged() { throw InputError("its .npy header is damaged"); }

// The Python dictionary after the signature, the version and the length.
std::string_view find_fields(std::string_view start) {
  constexpr std::string_view signature = "\x93NUMPY";
  if (!start.starts_with(signature.substr(0, start.size()))) {
    throw InputError("it is not a NumPy .npy file");
  }
  const auto require = [&](std::size_t bytes) {
    if (bytes > NpyHeader::max_bytes) throw InputError("its .npy header is too long");
    if (bytes > start.size()) throw InputError("the file is truncated inside its header");
  };
  require(8);
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3) {
    throw InputError(fmt::format("version {} of the .npy format is unknown", version));
  }
  const std::size_t offset = version == 1 ? 10 : 12;
  require(offset);
  std::size_t length = 0;
  for (std::size_t index = offset; index-- > 8;) {
    length = length << 8 | static_cast<unsigned char>(start[index]);
  }
  require(offset + length);
  return start.substr(offset, length);
}

// The rest of `fields`, from the value of `key` on.
std::string_view value_of(std::string_view fields, std::string_view key) {
  const std::size_t colon = fields.find(':', fields.find(key));
  if (colon == npos) fail_damaged();
  return trimmed(fields.substr(colon + 1));
}

void parse_type(std::string_view value, NpyHeader& header) {
  if (value.starts_with('[')) {
    throw InputError("it holds a structured array; save a plain array of numbers");
  }
  const std::size_t end = value.empty() ? npos : value.find(value.front(), 1);
  if (end == npos || end < 3) fail_damaged();
  const std::string_view type = value.substr(1, end - 1);
  const std::string_view code = type.substr(1);
  const bool is_little = std::endian::native == std::endian::little;
  header.swapped = type.front() == (is_little ? '>' : '<');
  header.kind = code.front();
  for (const std::string_view known :
       {"f2", "f4", "f8", "f16", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"}) {
    if (code == known)
      std::from_chars(code.data() + 1, code.data() + code.size(), header.item_bytes);
  }
  if (header.item_bytes > 0 && header.item_bytes <= sizeof(long double)) return;
  const std::string_view contents = header.kind == 'c'   ? "complex numbers"
                                    : header.kind == 'O' ? "Python objects"
                                                         : "values";
  throw InputError(fmt::format("it holds {} of type {}; save real numbers, as with astype(float)",
                               contents, shown(type)));
}

void parse_shape(std::string_view value, NpyHeader& header) {
  const std::size_t end = value.find(')');
  if (!value.starts_with('(') || end == npos) fail_damaged();
  std::vector<std::size_t> shape;
  std::vector<std::string_view> fields;
  split_fields(value.substr(1, end - 1), ',', fields);
  for (std::string_view field : fields) {
    field = trimmed(field);
    if (field.ends_with('L')) field.remove_suffix(1);  // Python 2's long integers.
    if (field.empty()) continue;
    const char* last = field.data() + field.size();
    const auto parsed = std::from_chars(&field.front(), last, shape.emplace_back());
    if (parsed.ec != std::errc{} || parsed.ptr != last) fail_damaged();
  }
  if (shape.empty() || shape.size() > 2) {
    throw InputError(fmt::format(
        "the array has {} dimensions, shape {}, but a table has 1 or 2; reshape(len(a), -1) makes "
        "one row of each item",
        shape.size(), shown(value.substr(0, end + 1))));
  }
  header.rows = shape[0];
  header.columns = shape.size() == 2 ? shape[1] : 1;
}
}  // namespace

NpyHeader parse_npy_header(std::string_view start, std::size_t file_bytes) {
  const std::string_view fields = find_fields(start);
  NpyHeader header;
  header.data_offset = static_cast<std::size_t>(fields.data() - start.data()) + fields.size();
  parse_type(value_of(fields, "descr"), header);
  parse_shape(value_of(fields, "shape"), header);
  const std::string_view order = value_of(fields, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) fail_damaged();

  if (header.columns == 0) throw InputError("the array has no columns");
  const std::size_t items = (file_bytes - header.data_offset) / header.item_bytes;
  if (header.rows > items / header.columns) {
    throw InputError(
        fmt::format("the file is truncated: its header promises {} x {} values, but it holds {}",
                    header.rows, header.columns, items));
  }
  check_column_count(header.columns);
  return header;
}
}  // namespace whorl::io
