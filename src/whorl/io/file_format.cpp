#include "whorl/io/file_format.hpp"

#include <utility>

namespace whorl::io {
Compression compression_of_name(std::string_view path) {
  const std::string name = ascii_lower(path);
  if (name.ends_with(".gz")) return Compression::gzip;
  return name.ends_with(".zst") ? Compression::zstd : Compression::none;
}

std::optional<FileFormat> format_of_name(std::string_view path) {
  static constexpr std::pair<std::string_view, Format> extensions[] = {
      {".csv", Format::csv},         {".tsv", Format::tsv},   {".txt", Format::tsv},
      {".parquet", Format::parquet}, {".arrow", Format::ipc}, {".feather", Format::ipc},
      {".ipc", Format::ipc},         {".npy", Format::npy}};
  std::string name = ascii_lower(path);
  const Compression compression = compression_of_name(path);
  if (compression != Compression::none) name.resize(name.rfind('.'));
  for (const auto& [extension, format] : extensions) {
    const FileFormat found{format, compression};
    if (name.ends_with(extension) && (found.is_text() || compression == Compression::none)) {
      return found;
    }
  }
  return std::nullopt;
}

FileFormat format_of_signature(std::string_view first_bytes) {
  static constexpr std::pair<std::string_view, FileFormat> signatures[] = {
      {"\x93NUMPY", {Format::npy}},
      {"PAR1\x15", {Format::parquet}},  // A text header may well start with PAR1.
      {std::string_view("ARROW1\0", 7), {Format::ipc}},
      {"\xff\xff\xff\xff", {Format::ipc}},
      {"\x1f\x8b", {Format::tsv, Compression::gzip}},
      {"\x28\xb5\x2f\xfd", {Format::tsv, Compression::zstd}},
      {"\x50\x2a\x4d\x18", {Format::tsv, Compression::zstd}}};  // As pzstd starts its files.
  for (const auto& [signature, format] : signatures) {
    if (first_bytes.starts_with(signature)) return format;
  }
  return {};
}
}  // namespace whorl::io
