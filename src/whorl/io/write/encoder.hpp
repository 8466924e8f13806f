#pragma once
#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "whorl/core/threads.hpp"
#include "whorl/io/file_format.hpp"
#include "whorl/storage/output_file.hpp"

namespace whorl::io {
/// `width` neighbouring columns of one type, row after row.
struct ColumnGroup {
  std::size_t width = 1;
  std::variant<std::vector<std::string>, std::vector<std::int32_t>, std::vector<std::int64_t>,
               std::vector<double>>
      cells;
};

/// A run of a result's rows, gathered on the root rank.
struct Slab {
  std::vector<std::string> names;
  std::vector<ColumnGroup> groups;
  std::size_t rows = 0;
};

/// Turns rows into the bytes of one format.
class Encoder {
 public:
  virtual ~Encoder() = default;
  /// Called at least once, so a table without rows still gets its header.
  virtual void write(const Slab& slab) = 0;
  virtual void finish() {}
};

/// In quotes, if it needs them.
void append_cell(fmt::memory_buffer& text, const std::string& cell, char separator);
/// A gzip member or zstd frame of its own, so pieces of a file can be compressed side by side.
[[nodiscard]] fmt::memory_buffer compressed(const fmt::memory_buffer& text,
                                            Compression compression);

[[nodiscard]] std::unique_ptr<Encoder> make_text_encoder(OutputFile& file, FileFormat format,
                                                         const Threads& threads);
[[nodiscard]] std::unique_ptr<Encoder> make_terminal_encoder(OutputFile& file);
[[nodiscard]] std::unique_ptr<Encoder> make_npy_encoder(OutputFile& file, std::size_t total_rows);
}  // namespace whorl::io
